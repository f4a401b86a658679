"""Learning from streams."""

from pyrite.ml.online.hoeffding import HoeffdingTreeClassifier, HoeffdingTreeModel
