"""Balance: how much each factor of a data set tells about its label, and so which shortcuts it offers."""

from wcst.balance.boxes import box_factors
from wcst.balance.images import image_factors
from wcst.balance.tables import balance, balance_classwise, balance_pairs, joint_predictors

__all__ = [
    "balance",
    "balance_classwise",
    "balance_pairs",
    "box_factors",
    "image_factors",
    "joint_predictors",
]
