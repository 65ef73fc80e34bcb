"""Cutting a failing game down to the few actions, features and settings that its fault needs."""

import re

from .features import FEATURES
from .runner import replay


def gist(fault):
    """A fault's sentence without the names and numbers that change as a game shrinks."""
    words = re.sub(r"\S*\d\S*|\b[AB]\b", "", fault.splitlines()[0])
    return " ".join(re.findall(r"[A-Za-z_]+", words)[:5])


def shrink(script, fault, tries=400):
    """The smallest script that was found to have a fault like this one, and its faults."""
    shrinker = _Shrinker(script, fault, tries)
    before = None
    while shrinker.script != before:
        before = shrinker.script
        shrinker.drop_steps()
        shrinker.drop_features()
        shrinker.drop_settings()
        shrinker.simplify_steps()
    return shrinker.script, shrinker.faults


class _Shrinker:
    """Tries one smaller script after another, and goes on from each that still fails."""

    def __init__(self, script, fault, tries):
        self.script, self.faults = script, [fault]
        self._gist, self._tries, self._tried = gist(fault), tries, set()

    def drop_steps(self):
        size = max(len(self.script.steps) // 4, 1)
        while size:
            end = len(self.script.steps)
            while end > 0:
                steps, start = self.script.steps, max(end - size, 0)
                self._try(steps=steps[:start] + steps[end:])
                end = start
            size //= 2

    def drop_features(self):
        for name in self.script.features:
            others = [each for each in self.script.features if each != name]
            if not any(name in FEATURES[each].needs for each in others):
                steps = [s for s in self.script.steps if not hasattr(FEATURES[name], s.action)]
                self._try(features=others, steps=steps)

    def drop_settings(self):
        for name in self.script.settings:
            self._try(settings={n: each for n, each in self.script.settings.items() if n != name})

    def simplify_steps(self):
        for number, step in enumerate(self.script.steps):
            if step.in_tick:
                self._try_step(number, in_tick=False)
            features = (FEATURES[name] for name in ("basics", *self.script.features))
            method = next(getattr(f, step.action) for f in features if hasattr(f, step.action))
            for name in step.arguments:
                while self._simplify(number, name, method.picks[name]):
                    pass

    def _simplify(self, number, name, pick):
        arguments = self.script.steps[number].arguments
        values = pick.simpler(arguments[name])
        return any(self._try_step(number, arguments=arguments | {name: each}) for each in values)

    def _try_step(self, number, **changes):
        steps = list(self.script.steps)
        steps[number] = steps[number]._replace(**changes)
        return self._try(steps=steps)

    def _try(self, **changes):
        script = self.script._replace(**changes)
        if str(script) in self._tried or len(self._tried) >= self._tries:
            return False
        self._tried.add(str(script))
        faults = [each for each in replay(script) if gist(each) == self._gist]
        if faults:
            self.script, self.faults = script, faults
        return bool(faults)
