"""A card game. Click a card of the pile's colour or number, or press Space to draw one."""

from dataclasses import dataclass

import arcade

import arcade_netsync as net

COLOURS = {"red": (200, 50, 50), "green": (40, 150, 70), "blue": (50, 90, 210), "": (90, 90, 90)}
FACES = [f"{colour} {number}" for colour in ("red", "green", "blue") for number in range(10)]
PILE = 400, 520
TURN_SECONDS = 10


@dataclass
class Play:
    card: arcade.Sprite | None


@dataclass
class Draw:
    pass


class Cards(net.World):
    pile = net.field(None)  # The card on top.
    turn = net.field(None)  # A peer.
    seconds_left = net.field(0)
    winner = net.field("")

    def setup(self):
        self.cards = arcade.SpriteList()
        # Plain attributes are never sent, so only the server knows the deck.
        self.deck, self.timer = [], None

    @net.prefab
    def card(self):
        card = arcade.SpriteSolidColor(50, 76, color=COLOURS[""])
        self.cards.append(card)
        face = net.field("", visible=self.may_see)
        net.attach(card, net.Interpolated(), net.ServerAuthoritative(face=face))
        return card

    def may_see(self, card, peer):
        return card is self.pile or net.owner(card) is peer

    def deal(self, peer):
        if not self.deck:
            in_play = {card.face for card in self.cards}
            self.deck = [face for face in FACES if face not in in_play]
            self.net.random.shuffle(self.deck)
        card = self.spawn(self.card(), owner=peer, position=PILE)
        card.face = self.deck.pop()  # Never a prefab's argument: everyone gets those.
        return card

    def draw_cards(self, peer, count):
        for _ in range(min(count, len(FACES) - len(self.cards))):
            self.deal(peer)

    def new_round(self):
        for card in list(self.cards):
            card.kill()
        self.deck, self.winner = [], ""
        self.pile = self.deal(None)
        for peer in self.net.peers:
            self.draw_cards(peer, 5)
        self.next_turn()

    def next_turn(self, leaving=None):
        peers = [peer for peer in self.net.peers if peer is not leaving]
        later = [peer for peer in peers if self.turn and peer.id > self.turn.id]
        self.turn = next(iter(later + peers), None)
        self.start_timer(TURN_SECONDS, self.draw_and_pass)

    def start_timer(self, seconds, method):
        if self.timer:
            self.timer.cancel()
        self.timer = self.net.after(seconds, method)

    def draw_and_pass(self):
        if self.turn:
            self.draw_cards(self.turn, 1)
        self.next_turn()

    @net.on_server(Draw)
    def on_draw_card(self, message, peer):
        if peer is self.turn:
            self.draw_and_pass()

    @net.on_server(Play)
    def on_play(self, message, peer):
        card = message.card
        # A client can send any card at any time, so the server checks.
        if peer is not self.turn or card not in self.net.owned_by(peer):
            return
        if set(card.face.split()).isdisjoint(self.pile.face.split()):
            return
        self.pile.kill()
        self.pile, card.position = card, PILE
        self.net.set_owner(card, None)
        if self.net.owned_by(peer):
            self.next_turn()
        else:
            self.winner, self.turn = peer.name, None
            self.start_timer(3, self.new_round)

    def on_join(self, peer):
        if len(self.net.peers) == 1:
            self.new_round()
        else:
            self.draw_cards(peer, 5)

    def on_leave(self, peer):
        if peer is self.turn:
            self.next_turn(leaving=peer)

    def on_tick(self, dt):
        self.seconds_left = round(self.timer.remaining) if self.timer else 0
        for row, peer in enumerate(self.net.peers):
            hand = self.net.owned_by(peer)
            for place, card in enumerate(hand):
                card.position = 200 + place * min(56, 570 / len(hand)), 400 - 100 * row

    @net.on_change("face")
    def turn_over(self, card, old, new):
        card.color = COLOURS[new.partition(" ")[0]]


class CardsView(arcade.View):
    def __init__(self, manager):
        super().__init__()
        self.manager = manager

    def on_update(self, delta_time):
        self.manager.update(delta_time)

    def on_draw(self):
        world = self.manager.world
        self.clear()
        world.cards.draw()
        for card in world.cards:
            arcade.Text(card.face[-1:], *card.position, font_size=20, anchor_x="center").draw()
        for row, peer in enumerate(world.net.peers):
            clock = f" ({world.seconds_left})" if peer is world.turn else ""
            name = "You" if peer is world.net.me else peer.name
            arcade.Text(name + clock, 20, 395 - 100 * row, font_size=14).draw()
        if world.winner:
            arcade.Text(f"{world.winner} wins", 460, 510, font_size=20).draw()

    def on_mouse_press(self, x, y, button, modifiers):
        world = self.manager.world
        if clicked := arcade.get_sprites_at_point((x, y), world.cards):
            world.net.send(Play(clicked[-1]))

    def on_key_press(self, symbol, modifiers):
        if symbol == arcade.key.SPACE and self.manager.connected:
            self.manager.world.net.send(Draw())


if __name__ == "__main__":
    net.run(Cards, CardsView, max_players=4)
