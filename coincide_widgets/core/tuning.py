"""Every tuning constant of discovery. docs/method.md has the equations that they enter.

Counts of iterations and caps on sample sizes, which only bound the work, stay beside their code.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    # Genes and components
    genes: int = 3000  # or half the number of patients, if that is more
    top_genes: int = 1000  # for the third view, the split-gene test and each study's own clusters
    flat: float = 0.1  # SDs that differ less than this, on a log scale, were z-scored
    clip: float = 4.0  # standard deviations
    own_components: int = 10  # of one study: those that are shrunk, and those that are clustered
    component_growth: float = 1.8  # common components, per square root of the patients
    components: tuple[int, int] = (15, 50)
    faint_component: float = 0.05  # what a component that noise could explain keeps of its variance

    # Study offsets
    offset_components: int = 12  # along the faintest, a study's mean is mostly its platform
    effective_patients: int = 20  # real groups are not Gaussian, so a study counts as this many
    peer_platforms: int = 3
    attenuation: float = 0.7  # a noisy platform shows the same groups closer together
    move_log_odds: float = 2.0
    novel_study_log_odds: float = 5.0  # against a study of a class that no other has
    novel_patient_log_odds: float = 3.0  # and against each patient of one
    mean_error: float = 1.4  # within-group SDs by which a projected mean may miss an offset
    shared_direction: float = 0.6  # of the evenness of a direction along which all studies vary

    # Proposers
    neighbours: tuple[int, int] = (8, 30)  # the square root of the patients, within these limits
    graph_floor: float = 0.02  # of the mean degree
    least_eigenvalue: float = 0.5  # of a graph, for it to stand for a group
    level_sizes: tuple[int, ...] = (2, 3, 4, 5, 6, 7, 8, 10, 13, 18, 25, 35)  # each band's least
    split_price: float = 0.7  # of the BIC's penalty for a group
    smallest_group: int = 5
    shrinkage: float = 0.05  # of a covariance within groups, toward a sphere

    # The judge
    # Of the split-gene test: over studies, whose batches may agree by chance, and in one cohort.
    least_z: tuple[float, float] = (3.0, 2.5)
    least_margin: float = 0.4  # of a group's mean margin, for a study to hold it
    valley_z: float = 4.0
    valley_credit: float = 0.9  # the share of its instability that a separate group is forgiven
    replication_weight: float = 0.15
    eigengap_weight: float = 2.0
    separation_weight: float = 0.7
    solid: float = 0.75  # stability
    same_group: float = 0.5  # the agreement from which two groups are much the same patients

    # The classifier
    least_fit: float = 0.01
    most_loss: float = 0.5  # to missing genes: of kappa, and of the power to refuse other classes
    faint_signal: float = 0.25  # the share of the components' variance that is told from noise
    flat_means: float = 0.25  # of the variance among patients; z-scores' gene means have less
    # What an unknown platform adds to a gene; and intensities, to a reference of ratios.
    platform_variance: tuple[float, float] = (1.0, 9.0)
    platform_offset: tuple[float, float] = (0.4, 0.8)  # SDs on a component: known, and unknown

    # The test for a continuum
    structure_p: float = 0.01


TUNING = Tuning()
