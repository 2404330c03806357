"""A menu's features as further variables. The items that have one share its effect."""

import numpy as np

from menusim.inference.logit.blocks import Parameter
from menusim.models.menu_logit.layout import FeatureColumn, LogitLayout
from menusim.study.menu import Menu


def add_features(layout: LogitLayout, menu: Menu, modelled: set[int]) -> None:
    for index, feature in enumerate(menu.features):
        items = [item for item in np.flatnonzero(~np.isnan(menu.base_features[index])).tolist() if item in modelled]
        lowest, highest = feature.span or (0.0, 1.0)
        scale = highest - lowest or 1.0
        names = {level: f"{name} against {feature.levels[0]}" for level, name in enumerate(feature.levels) if level}
        for level, name in (names.items() if feature.levels else [(None, "slope")]) if items else ():
            parameter = layout.add_parameter(Parameter(f"{feature.name}: {name}", 1 / scale))
            for item in items:
                layout.item_terms[item].append(
                    (parameter, layout.add_feature_column(FeatureColumn(item, index, level, scale)))
                )
