"""At any moment, a server that is loaded from a save has all that this one has."""

import importlib.util
import pathlib
import tempfile

from ..feature import Feature, action


class Saves(Feature):
    share = 0.25

    @staticmethod
    def is_available():
        return importlib.util.find_spec("arcade_netsync._saving") is not None

    def settings(self):
        folder = self.game.cleanup.enter_context(tempfile.TemporaryDirectory())
        return {"save": pathlib.Path(folder, "match.save"), "keep_seats": False}

    @action(0.7, in_tick=False)
    def load_a_copy(self):
        """Its players stay in it, as an heir's do. That has no public form without a crash."""
        from arcade_netsync._game.rules import Rules
        from arcade_netsync._game.settings import Config
        from arcade_netsync._saving.keeper import Keeper
        from arcade_netsync._server.endpoint import Endpoint
        from arcade_netsync._server.server import Server
        from arcade_netsync._transport.encryption import security
        from arcade_netsync._transport.virtual import VirtualNetwork
        from tests.saving.comparing import mismatches

        roster = self.game.match.server._server.simulation.roster
        if any(map(roster.is_kicked, self.world.net.peers)) or any(
            player.ending for player in roster.players.values()
        ):
            return  # A save rightly leaves out those who are on their way out.
        server = self.game.match.server._server
        humans = [peer for peer in self.world.net.peers if peer.identity]
        if not all(server.seats.of(peer.identity) for peer in humans):
            return  # Its `on_join` has failed, so it has no seat to come back to.
        *_, image = self.game.match.server._server._keeper.take_image()
        rules, rate = Rules(self.game.world_class), self.game.match.server._server.terms.tick_rate
        config = Config.of({"tick_rate": rate, "keep_seats": True})
        socket, key = VirtualNetwork().listen(("", 0)), security().load_key(None)
        copy = Server(
            rules, config, Endpoint(socket, key, rate), 0, None, Keeper(rules, image, True)
        )
        found = mismatches(self.world, copy.simulation.world, most=3)
        self.game.faults += (f"A save has lost {each}" for each in found)
        copy.simulation.capture(copy.simulation.table.index + 1)
