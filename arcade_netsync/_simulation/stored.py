"""Reading past those of Arcade's properties that only hand out what is stored.

Each is a Python call, which adds up for what is read of everything, all the time.
"""

_STORED_AS = {
    "position": "_position",
    "angle": "_angle",
    "visible": "_visible",
    "color_normalized": "_color",
    "blend": "_blend",
}


def quick_name(holder: object, name: str) -> str:
    """The quickest name by which to read it. A property of the game's own is never passed over."""
    getter = getattr(getattr(type(holder), name, None), "fget", None)
    is_arcades = (getattr(getter, "__module__", None) or "").startswith("arcade.")
    if is_arcades and getattr(holder, _STORED_AS[name], None) is getattr(holder, name):
        return _STORED_AS[name]
    return name
