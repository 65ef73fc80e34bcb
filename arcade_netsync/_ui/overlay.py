"""The overlay: graphs, the server's ghosts, and what each shot was tested against."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .._app.manager import NetworkManager
from .._client.client import Client
from .._client.world.reports import Stats
from .._client.world.rewinder import SHOTS_KEPT
from .._errors import printable
from .._input.window_input import camera_of
from .._types import Raw

if TYPE_CHECKING:
    import arcade

# Seconds between samples, samples in a graph, and seconds for which a shot stays on screen.
SAMPLE_INTERVAL, SAMPLES, SHOT_LIFE = 0.1, 100, 2.5
WIDTH, ROW, MARGIN = 250, 44, 10
GHOST, SHADOW = (255, 255, 255, 255), (0, 0, 0, 110)
SEEN, TESTED = (0, 220, 80, 255), (255, 40, 170, 255)
INK, PANEL = (235, 238, 245, 255), (12, 14, 22, 215)

Rate = Callable[[str], float]
# A title, a unit, the least value at the graph's top, a colour, and how to read a sample.
GRAPHS: list[tuple[str, str, float, tuple[int, int, int], Callable[[Stats, Rate], float]]] = [
    ("round trip", "ms", 100, (110, 190, 255), lambda stats, rate: stats.rtt * 1000),
    ("loss", "%", 10, (255, 120, 110), lambda stats, rate: stats.loss * 100),
    ("received", "kB/s", 5, (140, 230, 150), lambda stats, rate: rate("bytes_received") / 1000),
    ("sent", "kB/s", 5, (120, 220, 210), lambda stats, rate: rate("bytes_sent") / 1000),
    ("corrections", "/s", 5, (255, 200, 90), lambda stats, rate: rate("corrections")),
    ("buffered", "ms", 150, (200, 160, 255), lambda stats, rate: stats.buffered * 1000),
]


def draw_overlay(
    manager: NetworkManager[Any], *, position: tuple[float, float] | None = None
) -> None:
    """Draw what the netcode is doing on top of the game. Call it last in `on_draw`.

    It shows graphs of the link, the latest correction, a ghost at each sprite's newest pose from
    the server, and for each ray the nearest hit box as this client saw it and as the server
    tested it. It says so when a shot or a collision needed more than `max_rewind`.
    A server or a recording has nothing to show.

    Args:
        manager: A client or a host.
        position: The panel's top left corner in window pixels. By default the window's.
    """
    if manager._client is not None:
        manager._overlay = manager._overlay or _Overlay(manager._client)
        manager._overlay.draw(manager.camera, position, _path_of(manager.stats))


def _path_of(stats: Stats) -> str:
    if stats.tunnelled:
        return "path: WebSocket tunnel"
    return "path: UDP, through the relay" if stats.relayed else "path: UDP, direct"


class _Overlay:
    """One manager's graphs and recent shots."""

    def __init__(self, client: Client) -> None:
        import arcade
        import pyglet

        self._client, self._arcade = client, arcade
        self._recent: deque[tuple[float, Stats]] = deque(maxlen=round(1 / SAMPLE_INTERVAL) + 1)
        self._series: list[deque[float]] = [deque(maxlen=SAMPLES) for _ in GRAPHS]
        self._shots: deque[tuple[float, bool, list[Raw]]] = deque(maxlen=2 * SHOTS_KEPT)
        self._screen, self._batch = arcade.Camera2D(), pyglet.graphics.Batch()
        self._labels = [self._text(INK) for _ in GRAPHS]
        self._legend = [
            self._text(colour, text)
            for colour, text in (
                (INK, "white: the server's newest pose"),
                (SEEN, "green: hit box as you saw it"),
                (TESTED, "pink: hit box the server tested"),
            )
        ]
        self._path, self._capped = self._text(INK), self._text(TESTED)
        self._correction = self._text((255, 200, 90, 255), multiline=True, width=WIDTH - 2 * MARGIN)

    def draw(self, chosen_camera: Any, position: tuple[float, float] | None, path: str) -> None:
        window, client = self._arcade.get_window(), self._client
        self._path.text = path
        client.watch_shots()
        if not self._recent or client.now - self._recent[-1][0] >= SAMPLE_INTERVAL:
            self._sample()
        self._screen.match_window(position=True)
        with (camera_of(window, chosen_camera) or self._screen).activate():
            self._draw_ghosts()
            self._draw_shots()
        with self._screen.activate():
            self._draw_panel(*(position or (MARGIN, window.height - MARGIN)))

    def _text(
        self, colour: tuple[int, int, int, int], text: str = "", **options: Any
    ) -> arcade.Text:
        return self._arcade.Text(
            text, 0, 0, colour, 10, anchor_y="top", batch=self._batch, **options
        )

    def _sample(self) -> None:
        now, stats = self._client.now, self._client.stats()
        self._recent.append((now, stats))
        then, before = self._recent[0]

        def rate(name: str) -> float:
            return float(getattr(stats, name) - getattr(before, name)) / max(
                now - then, SAMPLE_INTERVAL
            )

        for (title, unit, _, _, read), series, label in zip(
            GRAPHS, self._series, self._labels, strict=True
        ):
            series.append(value := read(stats, rate))
            label.text = f"{title}  {value:.{int(value < 20)}f} {unit}"
        if stats.input_delay:
            self._labels[0].text += f", input delay {stats.input_delay * 1000:.0f} ms"
        session = self._client.session
        is_capped = session is not None and now - session.capped_at < SHOT_LIFE
        self._capped.text = "shot tested at the max_rewind cap" * is_capped
        last = stats.last_correction
        self._correction.text = (
            printable(f"last correction, {last}", 120) if last else "no corrections"
        )

    def _draw_ghosts(self) -> None:
        session = self._client.session
        # While a door is under way, the newest poses are in a zone that does not show yet.
        if session is None or not session.started or session.receiver.crossing.first:
            return
        replica, lines = session.receiver.replica, list[tuple[float, float]]()
        ring = replica.ring
        poses = (ring.poses[replica.index % ring.length, :, :2] * ring.scale[:2]).tolist()
        for slot, entity in session.receiver.spawner.by_slot.items():
            sprite, (x, y) = entity.sprite, poses[slot]
            if not (entity.present and entity.has_sprite):
                continue
            dx, dy = x - sprite.center_x, y - sprite.center_y
            if abs(dx) + abs(dy) > 0.5:
                lines += _edges(
                    [(px + dx, py + dy) for px, py in sprite.hit_box.get_adjusted_points()]
                )
        if lines:
            self._arcade.draw_lines(lines, SHADOW, 3)
            self._arcade.draw_lines(lines, GHOST, 1)

    def _draw_shots(self) -> None:
        client = self._client
        while client.simulation.rewinder.shots:
            self._shots.append((client.now, False, client.simulation.rewinder.shots.popleft()))
        while client.session and client.session.tested_shots:
            self._shots.append((client.now, True, client.session.tested_shots.popleft()))
        # The server's is drawn thick and underneath, so both show when they agree.
        for time, tested, shot in sorted(self._shots, key=lambda entry: not entry[1]):
            if client.now - time < SHOT_LIFE:
                ray, *polygons = (list(zip(flat[::2], flat[1::2], strict=True)) for flat in shot)
                colour = TESTED if tested else SEEN
                if outlines := [point for polygon in polygons for point in _edges(polygon)]:
                    self._arcade.draw_lines(outlines, colour, 7 if tested else 3)
                self._arcade.draw_lines(ray[:2], (*colour[:3], 110), 1)

    def _draw_panel(self, left: float, top: float) -> None:
        arcade, inner = self._arcade, WIDTH - 2 * MARGIN
        height = len(GRAPHS) * ROW + 5 * 16 + 56 + MARGIN
        arcade.draw_lbwh_rectangle_filled(left, top - height, WIDTH, height, PANEL)
        x, y = left + MARGIN, top - MARGIN / 2
        for (_, _, least, colour, _), series, label in zip(
            GRAPHS, self._series, self._labels, strict=True
        ):
            _move(label, x, y)
            y -= ROW
            scale, start = (ROW - 22) / max(least, *series), SAMPLES - len(series)
            points = [
                (x + inner * (start + n) / SAMPLES, y + 4 + v * scale) for n, v in enumerate(series)
            ]
            arcade.draw_line(x, y + 3, x + inner, y + 3, (255, 255, 255, 40))
            if len(points) > 1:
                arcade.draw_lines(_edges(points)[2:], colour, 1.5)
        for label in (self._path, *self._legend, self._capped, self._correction):
            _move(label, x, y - 4)
            y -= 16
        self._batch.draw()


def _edges(points: list[Raw]) -> list[tuple[float, float]]:
    return [end for n, point in enumerate(points) for end in (points[n - 1], point)]


def _move(label: arcade.Text, x: float, y: float) -> None:
    if label.position != (round(x), round(y)):
        label.position = round(x), round(y)
