import pytest
from threadpoolctl import threadpool_info

import coincide_widgets as cw


@pytest.mark.parametrize("work", [cw.discover, cw.build_map])
def test_interrupted_work_stops_there_and_leaves_all_as_it_was(work):
    studies = cw.simulate.collection([40, 50, 45], genes=120, subtypes=2, effect=2)
    expected = work(studies).labels
    threads = [pool["num_threads"] for pool in threadpool_info()]
    reports = []

    def interrupt(label, fraction):
        reports.append(label)
        if len(reports) == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), cw.reporting(interrupt):
        work(studies)
    assert len(reports) == 4
    assert [pool["num_threads"] for pool in threadpool_info()] == threads
    assert work(studies).labels.equals(expected)
