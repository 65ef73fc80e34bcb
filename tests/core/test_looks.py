"""How a sprite or a list is drawn or hit reaches every screen, or the author is told."""

import arcade
import pytest
from arcade.hitbox import HitBox

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, LAG, Controls, box

SMALL, LARGE = (arcade.make_soft_square_texture(n, (9, 9, 9), outer_alpha=255) for n in (20, 300))
WEDGE = [[-40, -5], [40, -5], [0, 7.5]]


class Village(net.World):
    """A gate to the right of the players, who each have a bag, and a level with two layers."""

    controls = Controls
    locked = net.field(False)

    def setup(self):
        self.people, self.gates = arcade.SpriteList(), arcade.SpriteList(use_spatial_hash=True)
        self.gates.append(gate := arcade.Sprite(SMALL, center_x=400))
        net.attach(gate, net.Interpolated(), net.Appearance(textures=[LARGE]))
        self.marks, self.scene = arcade.SpriteList(visible=False), None
        if self.is_server:
            self.spawn(self.level())

    @net.prefab
    def level(self):
        self.scene = arcade.Scene()
        for name in ("Roofs", "Secrets"):
            self.scene.add_sprite(name, box())
        self.scene["Secrets"].visible = False
        return arcade.Sprite()

    @net.prefab
    def player(self):
        self.people.append(sprite := arcade.Sprite(SMALL))
        sprite.bag = arcade.SpriteList()
        sprite.bag.append(box())
        net.attach(sprite, net.Predicted(self.move), net.Interpolated(), net.Appearance())
        return sprite

    def move(self, sprite, controls, dt):
        before = sprite.center_x
        sprite.center_x += controls.x * 5
        if net.check_for_collision_with_list(sprite, self.gates):
            sprite.center_x = before
        if controls.fire and not self.locked:
            sprite.depth, sprite.hit_box = 3, HitBox(WEDGE, sprite.position)
            self.scene["Roofs"].alpha = 50

    def on_join(self, peer):
        self.spawn(self.player(), owner=peer, position=(100, 0))


def resize(sprite, texture):
    sprite.texture = texture
    sprite.sync_hit_box_to_texture()


def looks_in(world):
    lists = world.people, world.marks, world.people[0].bag, world.scene["Roofs"]
    return (
        [(s.depth, s.left, s.right, s.top) for s in (world.gates[0], world.people[0])],
        [(s.visible, s.color, s.alpha, s.blend) for s in (*lists, world.scene["Secrets"])],
    )


def redecorate(world):
    gate, player = world.gates[0], world.people[0]
    resize(gate, LARGE)
    gate.depth, player.depth, player.scale = 2.5, -1, 2
    player.hit_box = HitBox(WEDGE, player.position)  # It does not take the sprite's scale.
    world.people.color, world.people.alpha, world.people.blend = (80, 80, 160), 99, False
    world.marks.visible = world.scene["Secrets"].visible = True
    player.bag.visible, world.scene["Roofs"].alpha_normalized = False, 0.3


def test_looks_reach_clients_late_joiners_and_recordings(tmp_path):
    with Match(Village, link=BAD_WIFI, record=tmp_path / "village.netsync") as match:
        world = match.server.world
        before, changed_at = looks_in(world), match.time
        redecorate(world)
        said = " ".join(match.differences())
        for words in ("the depth", "hit box", "alpha of the list people", "visible of the list"):
            assert words in said
        match.join()
        match.run(0.8)
        after = looks_in(world)
        assert [looks_in(client.world) for client in match.clients] == [after] * 3
        assert match.differences() == []
    manager = net.NetworkManager.play(Village, tmp_path / "village.netsync")
    for time, expected in ((9, after), (changed_at - 0.15, before), (9, after)):
        manager.playback.seek(time)
        assert looks_in(manager.world) == expected


def test_looks_go_back_to_what_the_prefab_left():
    match = Match(Village, clients=1, link=LAG)
    world, gate = match.server.world, match.server.world.gates[0]
    before = looks_in(world)
    for texture, depth, visible in ((LARGE, 4, False), (SMALL, 0, True)):
        resize(gate, texture)
        gate.depth, world.people.visible = depth, visible
        match.run(0.4)
    assert looks_in(match.clients[0].world) == before


@pytest.mark.parametrize("textures", [(SMALL, LARGE), (LARGE, SMALL)])
def test_a_gate_that_changes_size_blocks_alike_on_both_sides(textures):
    match = Match(Village, clients=1, link=LAG)
    gate, client = match.server.world.gates[0], match.clients[0]
    resize(gate, textures[0])
    match.run(0.4)
    client.controls.x = 1
    match.run(0.5)  # The player is at the large gate's edge.
    resize(gate, textures[1])
    match.run(0.8)
    assert client.stats.corrections == 0
    assert (client.world.net.player.center_x > 370) == (textures[1] is SMALL)


@pytest.mark.parametrize("is_refused", [False, True])
def test_what_a_step_changes_shows_at_once_and_stays_only_if_the_server_agrees(is_refused):
    match = Match(Village, clients=1, link=LAG, check_determinism=True)
    world, client = match.server.world, match.clients[0]
    before = looks_in(client.world)
    world.locked, client.controls.fire = is_refused, True
    match.run(2 / 60)
    predicted = looks_in(client.world)
    assert predicted[0] != before[0]
    assert predicted[1] != before[1]
    for _ in range(30):
        match.step()
        assert is_refused or looks_in(client.world) == predicted
    assert looks_in(client.world) == looks_in(world) == (before if is_refused else predicted)


def test_a_look_stays_with_its_place_when_lists_are_swapped_replaced_or_added():
    match = Match(Village, clients=1, link=LAG)
    world = match.server.world
    world.marks.alpha = world.scene["Roofs"].alpha = 10
    match.run(0.3)
    world.marks = arcade.SpriteList()
    world.spawn(world.level())
    world.scene["Secrets"].visible = True
    world.scene.add_sprite_list("Fog")
    world.scene["Fog"].alpha = 70
    match.join()
    match.run(0.5)
    for client in match.clients:
        assert looks_in(client.world) == looks_in(world)
        assert client.world.scene["Fog"].alpha == 70


def test_a_view_keeps_what_the_rules_leave_alone():
    match = Match(Village, clients=0, link=LAG)
    seen = match.join(wait=False).world
    seen.marks.visible, seen.people.alpha, seen.gates[0].depth = True, 5, 7
    match.run(1)
    match.server.world.people.visible = False
    match.run(0.3)
    assert (seen.marks.visible, seen.people.alpha, seen.gates[0].depth) == (True, 5, 7)
    assert not seen.people.visible
    assert match.differences() == []


@pytest.mark.parametrize("is_scenery", [False, True])
@pytest.mark.parametrize(
    ("name", "value", "words"),
    [("depth", 1, "depth"), ("alpha", 0, "colour or alpha"), ("hit_box", HitBox(WEDGE), "hit box")],
)
def test_a_look_that_cannot_travel_is_warned_of(name, value, words, is_scenery, caplog):
    match = Match(Village, clients=0)
    world = match.server.world
    level = world.spawn(world.level())
    setattr(world.scene["Roofs"][0] if is_scenery else level, name, value)
    match.run(0.2)
    [warning] = caplog.messages
    assert f"changed the {words} of {'an unattached sprite of ' * is_scenery}level" in warning


def test_a_list_that_comes_into_view_long_after_has_its_look():
    class Game(Village):
        @net.prefab
        def cave(self):
            self.drips = arcade.SpriteList()
            self.drips.append(box())
            net.attach(cave := box(), net.Interest(rule=lambda sprite, peer: not self.locked))
            return cave

    match = Match(Game, clients=1)
    world = match.server.world
    world.locked = True
    world.spawn(world.cave())
    world.drips.alpha = 40
    match.run(4, dt=1 / 20)
    world.locked = False
    match.run(0.3)
    assert match.clients[0].world.drips.alpha == 40


def test_a_changed_look_among_many_sprites_is_warned_of_within_a_second(caplog):
    class Forest(net.World):
        def setup(self):
            self.trees = arcade.SpriteList()
            self.trees.extend(arcade.Sprite() for _ in range(90))

    match = Match(Forest, clients=0)
    match.server.world.trees[-1].alpha = 0
    match.run(1)
    [warning] = caplog.messages
    assert "changed the colour or alpha" in warning
