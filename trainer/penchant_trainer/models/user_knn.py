"""The neighbourhood model over users."""

from penchant_trainer.models.knn import Knn


class UserKnn(Knn):
    """r(u, i) = b_ui + sum of s_uv (r_vi - b_vi) / (damping + sum of s_uv),   b_ui = mean + b_u + c_i.

    The sums run over the users v most like u among those who rated i; `Knn` defines s. A pair with no such users
    gets b_ui, in which an unknown user or item has a bias of 0.
    """

    by_user = True
