"""Loss, outages, stalls, new addresses and a short budget."""

import arcade_netsync as net

from ..feature import CLIENT, Feature, action


class Network(Feature):
    share = 0.6
    options = {"send_budget": [None, None, 6000]}  # noqa: RUF012

    @action(2, in_tick=False, client=CLIENT, rtt=[0.15, 0, 0.05, 0.4], loss=[0, 0.1, 0.4, 1])
    def spoil_link(self, client, rtt, loss):
        client.link = net.Link(rtt, 0.04, loss, burst=3, duplicate=0.05)
        if loss:
            self.game.troubled.add(client)

    @action(0.3, in_tick=False, client=CLIENT, seconds=[0.3, 1.5])
    def freeze(self, client, seconds):
        self.game.match.freeze(client, seconds)
        self.game.troubled.add(client)

    @action(0.1, in_tick=False, seconds=[0.3, 1])
    def freeze_server(self, seconds):
        self.game.match.freeze(self.game.match.server, seconds)
        self.game.troubled.update(self.game.clients.values())

    @action(0.1, in_tick=False, client=CLIENT)
    def change_address(self, client):
        if client.connected:
            self.game.match.change_address(client)
            self.game.troubled.add(client)

    @action(0.1, in_tick=False, client=CLIENT)
    def long_outage(self, client):
        """Long enough for the client to dial again."""
        link, client.link = client.link, net.Link(loss=1)
        self.game.troubled.add(client)
        self.game.run(2.5)
        client.link = link
