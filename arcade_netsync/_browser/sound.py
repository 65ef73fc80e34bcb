"""Playing a sound through Web Audio, in place of pyglet's own way.

A Web Audio node plays only once. pyglet keeps one for each player, so it raises when a sound loops
or goes on after a pause, and it raises again whenever one ends.
"""

import contextlib
import importlib
from typing import Any

import pyglet

# Seconds. While the browser keeps sound off, shorter ones are dropped, or all would play at once.
_SHORT = 3.0

_adaptation: Any = importlib.import_module("pyglet.media.drivers.pyodide_js.adaptation")


class Voice(_adaptation.PyodideJSAudioPlayer):  # type: ignore[misc]
    """Makes a new node each time that it plays."""

    _node: Any = None
    _pitch, _started = 1.0, 0.0

    def play(self) -> None:
        self._playing = True
        buffer, context = self.source.audio_buffer, self.driver.ctx
        if buffer is None or self._node is not None:
            return
        if context.state != "running" and buffer.duration < _SHORT and not self.player.loop:
            return self._end()
        self._node = node = context.createBufferSource()
        node.buffer, node.playbackRate.value, node.onended = buffer, self._pitch, self._end
        node.connect(self._gain_node)
        node.start(0, self._start_position)
        self._started = context.currentTime

    def stop(self) -> None:
        node, self._node, self._playing = self._node, None, False
        if node is not None:
            self._start_position += (self.driver.ctx.currentTime - self._started) * self._pitch
            node.onended = None
            node.stop()
            node.disconnect()

    def clear(self) -> None:
        """pyglet calls this once it has moved to another time."""
        super().clear()
        self._start_position = self.player.last_seek_time

    def seek(self, position: float) -> None:
        self._start_position = position

    def delete(self) -> None:
        self.stop()
        super().delete()

    def set_pitch(self, pitch: float) -> None:
        self._pitch = pitch
        if self._node is not None:
            self._node.playbackRate.value = pitch

    def on_source_finished_loading(self, source: object) -> None:
        if self._playing:
            self.play()

    def _end(self, event: object = None) -> None:
        self.stop()
        self._start_position = 0.0
        with contextlib.suppress(ReferenceError):
            pyglet.app.platform_event_loop.post_event(self.player, "on_eos")


def replace_voices() -> None:
    _adaptation.JSAudioDriver.create_audio_player = lambda *parts: Voice(*parts)
