"""The number keys, which switch each technique off and make the network worse."""

import arcade

import arcade_netsync as net

from .rules import Shooter
from .style import BAD, DIM, GOLD, GOOD, NIGHT, Writer

HEIGHT = 30
FEATURES = ["prediction", "reconciliation", "interpolation", "lag_compensation"]
# A field of the Link, its name, its unit, that unit's size, and the values to step through.
TROUBLES = [
    ("rtt", "lag", " ms", 0.001, (0, 50, 150, 300)),
    ("jitter", "jitter", " ms", 0.001, (0, 20, 50)),
    ("loss", "loss", "%", 0.01, (0, 5, 20)),
]


def press(symbol: int, clients: list[net.NetworkManager[Shooter]]) -> None:
    number = symbol - arcade.key.KEY_1
    for client in clients:
        if 0 <= number < len(FEATURES):
            name = FEATURES[number]
            setattr(client.features, name, not getattr(client.features, name))
        elif 0 <= number - len(FEATURES) < len(TROUBLES):
            field, _, _, unit, steps = TROUBLES[number - len(FEATURES)]
            link = client.link or net.Link()
            worse = next((n for n in steps if n > round(getattr(link, field) / unit)), 0)
            client.link = net.Link(**{**vars(link), field: worse * unit})


def draw(writer: Writer, client: net.NetworkManager[Shooter], width: float, hint: str) -> None:
    """The bar along the bottom of the window."""
    entries = []
    for name in FEATURES:
        on = getattr(client.features, name)
        entries.append((name.replace("_", " ") + ("" if on else " OFF"), GOOD if on else BAD))
    for field, name, symbol, unit, _ in TROUBLES:
        amount = round(getattr(client.link or net.Link(), field) / unit)
        entries.append((f"{name} {amount}{symbol}", GOLD if amount else DIM))
    arcade.draw_lbwh_rectangle_filled(0, 0, width, HEIGHT, NIGHT)
    x, size = 12.0, min(11, round(width / 115))
    for number, (text, color) in enumerate(entries, 1):
        x += writer.write(f"[{number}] {text}", x, HEIGHT / 2, color, size) + size
    writer.write(hint, width - 12, HEIGHT / 2, DIM, size, "right")
