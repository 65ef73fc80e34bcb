"""`Menu`: what a game may change about the ready-made menu."""

from collections.abc import Callable, Mapping

from ..._errors import UsageError


class Menu:
    """The ready-made menu, adjusted: `net.run(..., menu=net.Menu(...))`. `menu=True` is `Menu()`.

    Args:
        play_label: The text on the button that starts a match for one.
        play_at_once: Start in such a match, with the menu behind Esc, instead of in the menu.
        buttons: More buttons, each as its text and a function to call, which can show a View of
            the game's own. The present match is left first.
    """

    def __init__(
        self,
        *,
        play_label: str = "Play alone",
        play_at_once: bool = False,
        buttons: Mapping[str, Callable[[], object]] | None = None,
    ) -> None:
        self._play_label, self._play_at_once = str(play_label), play_at_once
        self._buttons = dict(buttons) if isinstance(buttons, Mapping) else {}
        if (buttons and not self._buttons) or not all(map(callable, self._buttons.values())):
            raise UsageError(
                'Menu\'s buttons are texts and functions, such as {"Credits": show_credits}, '
                "with no parentheses after a function."
            )
        self._open: Callable[[], None] | None = None

    def show(self) -> None:
        """Open the menu, as Esc does. The match goes on behind it."""
        if self._open is None:
            raise UsageError("Pass this Menu to net.run(..., menu=) before you show it.")
        self._open()
