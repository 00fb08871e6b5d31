"""The statistical model of the judges, and everything that it assumes before seeing a score.

The score that judge j gives item i is

    score = merit[i] + unit[i] · (offset[j] + favouritism[j] · own[i, j]) + noise[i] · error
    merit = level[category] + level[heat] + spread[i] · quality[i]

A category's level is free. A heat's level, an item's quality, a judge's offset, the departure of
a judge's favouritism from the common figure and the error are normal about zero, each with a
variance that is estimated. The error's is divided by the judge's weight and the review's
confidence. `unit` is the category's, and `noise` and `spread` the heat's. They and the weights
are exactly 1 until the scores show otherwise. To predict a review that has not been given,
each judge also has a slope on `quality`, and on further latent factors if the evidence is strong.

docs/calibration.md explains each prior, and docs/accuracy.md says where they were chosen.
"""

COVERAGE = 0.9
"""The stated rate of every interval."""

# The variances. Each prior is normal on the logarithm of a variance over that of the noise.

LOG_RATIO = {"item": 0.5, "heat": 0.5, "judge": -1.5, "group": -2.0}
"""The prior means. `group` serves for judge groups, pairs of groups and judges' favouritism."""
LOG_RATIO_SD = 1.5
"""A factor of 20 either way is still plausible."""
SEEDED_ODDS = 0.15
"""The odds that heats differ in strength by more than a random draw would make them."""
WITHIN_SEEDED_HEATS = -2.0, 0.5
"""The mean and standard deviation of log(item variance / heat variance) if they do."""
FULL_HEAT = 3
"""The fewest items with one set of judges that suggest a plan, and not chance."""

# Whether categories, heats or judges have variances of their own.

STANDARD_ERRORS = 2.0
"""How far their variances must scatter beyond chance before any is told apart."""

# The judges.

BAD_JUDGES = 0.01
"""The share who ignore the consensus, and likewise the share who reverse it."""
SLOPE_SD = 0.35
"""The scale of Student's t on the logarithm of how widely a judge uses the scale."""
FREEDOM = 4.0
"""The degrees of freedom of every heavy-tailed distribution."""
PRIOR_WEIGHT = 20.0
"""A typical value counts for as much as this many observations of the value itself."""
FEWEST_TO_DISCOUNT = 8
"""Nobody is discounted on fewer reviews that others can check."""
MANY_REVIEWS = 15
"""Noise moves a weight only past this many such reviews, and in full from twice as many."""
MOST_UNEQUAL = 0.3
"""The greatest variance, between judges, of the logarithm of their noise variances."""
WEIGHTS = 1e-3, 2.0
"""The least and greatest weight. Without a cap, two judges who agree could silence the rest."""

# The latent factors, in units of the variance of all scores.

FACTORS = 5
LOADING_VARIANCE = 0.03
"""The first guess at how much judges' loadings differ."""
FACTOR_EVIDENCE = 0.5
"""Factors beyond the first are used only if they leave less than this share of the noise."""
