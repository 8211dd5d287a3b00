"""Line of sight by polygon clipping, with nothing from the product."""

from functools import cache

import shapely


@cache
def visible_share(rows, eye, target):
    """The area of the target cell that lies in no wall's shadow."""
    ex, ey = eye[0] + 0.5, eye[1] + 0.5
    left = shapely.box(target[0], target[1], target[0] + 1, target[1] + 1)
    for y, row in enumerate(rows):
        for x, symbol in enumerate(row):
            if symbol == "#":
                near = [(x + i, y + j) for i in (0, 1) for j in (0, 1)]
                far = [(ex + 256 * (px - ex), ey + 256 * (py - ey)) for px, py in near]
                left = left.difference(shapely.MultiPoint(near + far).convex_hull)
    return left.area
