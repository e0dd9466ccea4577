import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from coincide_widgets.core.clinical import methylation_summary, mixture


@pytest.mark.parametrize(("model", "letter"), [("equal", "E"), ("free", "V"), (None, "V")])
def test_the_fit_matches_mclust(r_output, model, letter):
    data = r_output("mixture")
    theirs = r_output("mixture_fit").query("model == @letter and tolerance == 'tight'")
    ours = mixture(data["value"], model=model)
    assert_allclose(ours.summary(), theirs[["weight", "mean", "variance"]], atol=1e-4)
    assert ours.bic == pytest.approx(theirs["bic"].iloc[0], abs=1e-4)
    assert list(ours.classify(data["value"]) + 1) == list(data[f"class_{letter}_tight"])


def test_binned_fits_agree_with_exact_ones_and_survive_odd_samples(r_output):
    values = r_output("mixture")["value"]
    usual = {"plain": values, "squared": values**2, "gaps": values[:700], "m": 8 * values - 4}
    odd = {"empty": np.nan, "flat": 0.5, "zeros": values.where(values > 0.3, 0)}
    table = pd.DataFrame(usual | odd)
    share, mean = methylation_summary(table).T.to_numpy()
    exact = [np.mean(mixture(own).classify(own) == 2) for own in usual.values()]
    assert_allclose(share[:4], exact, atol=0.003)
    assert_allclose(mean, table.mean())
    assert np.isnan(share[4:6]).all() and 0.3 < share[6] < 0.6
