"""The neighbourhood model over items."""

from penchant_trainer.models.knn import Knn


class ItemKnn(Knn):
    """r(u, i) = b_ui + sum of s_ij (r_uj - b_uj) / (damping + sum of s_ij),   b_ui = mean + b_u + c_i.

    The sums run over the items j most like i among those that u rated; `Knn` defines s. A pair with no such items
    gets b_ui, in which an unknown user or item has a bias of 0.
    """

    by_user = False
