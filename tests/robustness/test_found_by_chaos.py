"""Faults that the random games have found, each shrunk to a few actions."""

import pytest

from arcade_netsync._client.world.effects import Effects
from tests.robustness.chaos import Game


def test_a_sprite_that_is_listed_again_before_its_leaving_is_drawn_takes_its_new_place():
    game = Game(11, "lists", interpolation_delay=0.2)
    game.do("spawn_player", name="s0", owner="B")
    game.do("wait", frames=(4, 4, 4, 4))
    game.do("spawn_player", name="s2", owner="A")
    game.do("shelve", sprite="s0")
    game.do("wait", frames=(2, 3, 3))
    game.do("shelve", sprite="s0", place=99)
    assert game.finish() == []


def test_a_predicted_teleport_that_a_handover_takes_back_is_a_jump():
    game = Game(71, "owners teleports")
    game.do("spawn_player", name="s0", owner="A")
    game.do("press", player="A", trick="blink", aim=(51, 77))
    game.do("wait", frames=(3,))
    game.do("hand_over", sprite="s0", peer=None)
    assert game.finish() == []


def test_predicted_shots_keep_their_order_when_a_death_is_replayed():
    game = Game(216, "network peers shots", check_determinism=True)
    game.do("freeze_server", seconds=0.3)
    game.do("fire", player="B", aim=(43, 159))
    game.do("steer", player="B", x=1)
    game.do("wait", frames=(4, 4, 4, 4))
    game.do("fire", player="B", aim=(71, 56))
    game.do("wait", frames=(1,))
    assert game.finish() == []


def test_a_carried_sprite_that_was_moved_by_hand_is_back_for_its_step():
    game = Game(418, "carrying peers")
    game.do("carry", sprite="of-A", parent="of-B")
    game.do("nudge", sprite="of-A")
    assert game.finish() == []


def test_a_body_that_was_picked_up_in_an_overlap_is_let_go_alike_in_a_replay():
    game = Game(435, "bodies carrying", tick_rate=30, check_determinism=True)
    game.do("spawn_player", name="s0", traits="solid", owner="A", place=(149, 101))
    game.do("spawn_player", name="s1", traits="solid", owner="A", place=(167, 84))
    game.do("push", sprite="s1", velocity=(-150, 150))
    game.do("press", player="A", trick="grab")
    game.do("wait", frames=(1,))
    game.do("press", player="A", trick="get_off")
    game.do("wait", frames=(1,))
    assert game.finish() == []


def test_a_predicted_look_is_taken_back_with_the_sprite():
    game = Game(526, "looks owners")
    game.do("spawn_player", name="s0", traits="dressed", owner="A")
    game.do("press", player="A", trick="blush", aim=(88, 116))
    game.do("wait", frames=(3,))
    game.do("hand_over", sprite="s0", peer=None)
    assert game.finish() == []


def test_a_look_that_waits_to_be_drawn_survives_a_handover():
    game = Game(0, "looks owners", interpolation_delay=0.2)
    game.do("spawn_player", name="s0", traits="dressed", owner="A")
    game.run(0.5)
    game.do("dress", sprite="s0", what="alpha")
    game.do("wait", frames=(3,))
    game.do("hand_over", sprite="s0", peer="B")
    assert game.finish() == []


def test_the_servers_turn_of_a_carried_sprite_reaches_its_owner():
    game = Game(656, "carrying peers")
    game.do("carry", sprite="of-A", parent="of-B")
    game.run(0.5)
    game.do("nudge", sprite="of-A", turn=45)
    assert game.finish() == []


def test_a_joint_comes_back_with_a_revived_sprite():
    game = Game(929, "bodies lives shots")
    game.do("spawn", name="s0", traits="solid", place=(86, 102))
    game.do("spawn", name="s1", traits="solid", place=(51, 163))
    game.do("tie", name="s2", first="s0", second="s1")
    game.run(0.3)
    game.do("kill", sprite="s0")
    game.run(0.3)
    game.do("revive", sprite="s0")
    assert game.finish() == []


def test_a_sprite_that_died_while_carried_comes_back_on_its_own():
    game = Game(1003, "bodies carrying lives shots")
    game.do("spawn", name="s0")
    game.do("spawn", name="s1", kind="gliding", traits="solid", place=(41, 62))
    game.do("carry", sprite="s1", parent="s0")
    game.do("kill", sprite="s1")
    game.run(0.3)
    game.do("revive", sprite="s1")
    assert game.finish() == []


def test_a_predicted_effect_does_not_stand_in_for_one_of_the_servers_rules():
    game = Game(1060, "messages")
    game.do("spawn_player", name="s1", owner="B")
    game.do("wait", frames=(3,))
    game.do("show", sprite="s1", how="effect")
    game.do("press", player="B", trick="sparkle")
    game.do("wait", frames=(1,))
    assert game.finish() == []
    assert 1 in game.clients["B"].world.notes.lists["shown"]


def test_a_ray_through_two_sprites_in_one_place_hits_the_same_one_in_a_replay():
    game = Game(2233, "levels peers shots", check_determinism=True)
    game.do("add_player", client="A", name="L41")
    game.do("wait", frames=(3, 4, 4, 4, 4))
    game.do("press", player="L41", trick="zap", aim=(130, 14))
    game.do("wait", frames=(1,))
    assert game.finish() == []


def test_a_slack_rope_that_a_player_cannot_see_causes_no_correction():
    game = Game(844, "bodies zones")
    game.do("spawn_player", name="s0", kind="owned", traits="solid", owner="B", place=(183, 71))
    game.do("spawn_in", room="east")
    game.do("spawn", name="s1", kind="plain", traits="solid", owner=None, place=(175, 23))
    game.do("tie", name="rope", first="s1", second="s0")
    assert game.finish() == []


def test_a_revived_sprite_keeps_no_reader_of_its_secrets_from_its_last_life():
    game = Game(1542, "lives secrets shots")
    game.do("spawn", name="s4", kind="shared", traits="shy sly", owner="A", place=(128, 46))
    game.do("wait", frames=(4, 4, 4, 4))
    game.do("tell_or_stop_telling", sprite="s4", peer="B")
    game.do_in_tick("kill", sprite="s4")
    game.do("wait", frames=(3,))
    game.do("revive", sprite="s4", owner=None)
    game.do_in_tick("tell_or_stop_telling", sprite="s4", peer="B")
    game.do("wait", frames=(1,))
    game.do("change_password", sprite="s4", length=1)
    assert game.finish() == []


def test_a_rivals_effect_that_was_not_predicted_is_not_taken_for_the_next_one():
    effects = Effects()
    effects.settle(186)
    assert effects.is_new("sparkle", 194, 1 / 60)
    assert not effects.was_predicted("sparkle", 178, 1 / 60)
    assert effects.was_predicted("sparkle", 194, 1 / 60)


def test_a_value_that_waited_for_a_large_one_does_not_undo_a_prediction():
    features = "bodies components interest large looks network owners pymunk_engine rates"
    features += " recording seats secrets shapes"
    game = Game(2136, features, snapshot_rate=10, check_determinism=True)
    for name, traits, owner, place in [
        ("s0", "solid tallied shy piled dressed", "A", (56, 198)),
        ("s10", "solid tallied piled dressed sly", "B", (84, 159)),
    ]:
        action = "spawn_player" if owner == "A" else "spawn"
        game.do(action, name=name, kind="owned", traits=traits, owner=owner, place=place)
    game.do("spoil_link", client="A", rtt=0.15, loss=0.4)
    game.do("wait", frames=(1, 1, 4, 4, 4, 4))
    game.do("steer", player="A", x=-1)
    game.do("wait", frames=(1, 1, 1, 1))
    game.do("heap_on", sprite="s0", change=900)
    game.do("wait", frames=(3, 4, 4, 4, 4))
    assert game.finish() == []


def test_a_dead_sprite_that_had_lost_its_owner_has_none_after_a_load():
    game = Game(2820, "owners saves values")
    game.do("spawn_player", name="s1", kind="owned", traits="", owner="A", place=(105, 156))
    game.do("hand_over", sprite="s1", peer=None)
    game.do("make_plan", leader="s1", other="s1", place=(66, 146))
    game.do("kill", sprite="s1")
    game.do("wait", frames=(4, 4))
    game.do("load_a_copy")
    assert game.finish() == []


def test_a_load_does_not_glide_back_from_a_jump_that_its_dead_parent_never_made():
    game = Game(2648, "carrying teleports")
    game.do("spawn", name="s2", kind="owned", traits="", owner="B", place=(85, 102))
    game.do("spawn", name="s9", kind="plain", traits="", owner=None, place=(132, 86))
    game.do("wait", frames=(2, 3, 3))
    game.do("carry", sprite="s9", parent="s2")
    game.do("press", player="B", trick="blink", aim=(137, 114))
    game.do("wait", frames=(1,))
    game.do("kill", sprite="s2")
    assert game.finish() == []


def test_an_heir_whose_on_join_had_raised_is_not_its_own_guest():
    game = Game(3577, "new_host raising")
    game.do("change_host", how="quit", name="H11")
    game.do("change_host", how="quit", name="H18")
    game.do("raise_on_server", where="on_join")
    game.do("change_host", how="quit", name="H43")
    assert game.match.server._server.guests == []
    game.do("change_host", how="freeze", name="H74")
    assert game.finish() == []


def test_resting_against_a_body_that_the_client_cannot_see_is_no_correction():
    game = Game(3886, "bodies zones")
    game.do("spawn", name="s2", kind="owned", traits="solid", owner="B", place=(3, 11))
    game.do("rebuild", room="east", traits="solid")
    assert game.finish() == []


def test_a_sprite_that_was_just_listed_again_dies_with_its_zone():
    game = Game(4970, "levels lists zones")
    game.do("unlist", sprite="first")
    game.do("wait", frames=(3,))
    game.do("list_again", sprite="first")
    game.do("set_zone", sprite="first", room="east", place=(194, 2))
    game.do("rebuild", room="east", traits="")
    assert game.finish() == []


def test_a_door_waits_for_a_zone_that_arrives_late_on_a_full_link():
    features = "bodies carrying components levels messages network raising zones"
    game = Game(4244, features, send_budget=6000)
    game.do("spawn_player", name="s0", kind="owned", traits="solid", owner="A", place=(97, 109))
    game.do("spawn_player", name="s1", kind="owned", traits="solid", owner="A", place=(22, 91))
    game.do("spawn", name="s3", kind="plain", traits="", owner=None, place=(179, 174))
    game.do("spawn", name="s4", kind="owned", traits="solid tallied", owner="A", place=(112, 46))
    game.do("wait", frames=(3,))
    game.do("change_address", client="A")
    game.do("wait", frames=(1,))
    game.do("wait", frames=(1, 1))
    game.do("wait", frames=(2, 3, 3))
    game.do("wait", frames=(1,))
    game.do("wait", frames=(2, 3, 3))
    game.do("send_players_to", room="east", other="east")
    game.do("wait", frames=(2, 3, 3))
    game.do("spawn", name="s39", kind="plain", traits="solid", owner=None, place=(66, 130))
    game.do("send", sprite="s0", to="B", size=0)
    game.do("wait", frames=(2, 3, 3))
    game.do("carry", sprite="east1.chest", parent="s0")
    game.do("wait", frames=(3,))
    game.do("wait", frames=(4, 4, 4, 4))
    game.do("spoil_field", sprite="east1.chest")
    game.do("push", sprite="s4", velocity=(-150, 150))
    game.do("spawn_follower", name="s57", leader="first", peer=None)
    game.do_in_tick("tie", name="s58", first="s1", second="s4")
    game.do("change_level", name="s64", layer="X", traits="tallied")
    game.do("wait", frames=(1,))
    game.do("spawn_in", room="west")
    game.do("set_zone", sprite="s4", room="east", place=(125, 63))
    game.do("wait", frames=(1, 1))
    game.do("carry", sprite="s1", parent="s4")
    game.do("spoil_worlds_field")
    game.do("wait", frames=(1,))
    assert game.finish() == []


def test_a_step_that_raises_once_may_fail_the_determinism_check():
    game = Game(5566, "components raising", check_determinism=True)
    game.do("spawn_player", name="s0", kind="owned", traits="tallied", owner="A", place=(93, 164))
    game.do("wait", frames=(4, 4, 4, 4))
    game.do("steer", player="A", x=1)
    game.do("raise_on_client", client="A", where="step")
    game.do("wait", frames=(1,))
    assert game.finish() == []


def test_a_save_keeps_a_sprite_whose_last_list_was_thrown_away():
    game = Game(6201, "large lists saves")
    game.do("spawn", name="s0", kind="plain", traits="", owner=None, place=(74, 135))
    game.do("bury", row=7, sprite="s0")
    game.do("rearrange", how="replace")
    game.do("shelve", sprite="s0", place=0)
    game.do("rearrange", how="replace")
    game.do("load_a_copy")
    assert game.finish() == []


def test_an_unlisted_rope_stays_while_one_of_its_ends_is_carried():
    game = Game(8585, "bodies carrying lists")
    game.do("spawn", name="s3", kind="plain", traits="solid", owner=None, place=(32, 106))
    game.do("spawn_player", name="s30", kind="owned", traits="solid", owner="A", place=(115, 132))
    game.do("tie", name="s36", first="s30", second="s3")
    game.do("carry", sprite="s3", parent="s36")
    game.do("unlist", sprite="s36")
    assert game.finish() == []


def test_a_player_on_a_parent_that_it_cannot_see_is_not_corrected_at_rest():
    game = Game(7748, "carrying engines interest owners")
    game.do("spawn_player", name="s0", kind="owned", traits="jumper", owner="A", place=(161, 51))
    game.do("spawn_player", name="s2", kind="owned", traits="shy", owner="A", place=(62, 178))
    game.do("hide", sprite="s2", peer="A")
    game.do("hand_over", sprite="s2", peer=None)
    game.do("carry", sprite="s0", parent="s2")
    assert game.finish() == []


def test_a_player_who_is_kicked_while_no_snapshot_can_go_out_gets_its_messages():
    game = Game(8539, "messages peers raising")
    game.do("spawn_player", name="s1", kind="owned", traits="", owner="B", place=(92, 132))
    game.do("send", sprite=None, to=None, size=0)
    game.do("spoil_field", sprite="s1")
    game.do("kick", peer="A")
    game.do("wait", frames=(1,))
    assert game.finish() == []


def test_a_pick_up_that_is_predicted_and_refused_between_two_frames_leaves_no_trace():
    game = Game(10738, "carrying levels", snapshot_rate=10)
    game.do("spawn_player", name="s0", kind="shared", traits="", owner="B", place=(39, 3))
    game.do("steer", player="B", x=-1)
    game.do("wait", frames=(4, 4, 4, 4))
    game.do("wait", frames=(1, 1))
    game.do("wait", frames=(2, 3, 3))
    game.do("wait", frames=(3,))
    game.do("wait", frames=(1, 1))
    game.do("nudge", sprite="s0", step=(9, 0), turn=0)
    game.do("press", player="B", trick="grab", aim=(83, 119))
    game.do("wait", frames=(1, 1))
    assert game.finish() == []


def test_a_sprite_that_is_handed_over_at_a_door_does_not_glide_through_it():
    game = Game(14240, "bodies large network owners peers teleports values zones", send_budget=6000)
    game.do("spawn_player", name="s0", kind="owned", traits="", owner="A", place=(59, 130))
    game.do("wait", frames=(1,))
    game.do("wait", frames=(2, 3, 3))
    game.do("freeze", client="A", seconds=1.5)
    game.do("set_zone", sprite="s0", room="east", place=(48, 85))
    game.do("wait", frames=(1,))
    game.do("wait", frames=(1, 1))
    game.do("hand_over", sprite="s0", peer=None)
    game.do("set_player", peer="A", sprite="s0")
    game.do("teleport", sprite="s0", place=(157, 53), far=True)
    assert game.finish() == []


def test_a_secret_stays_with_a_sprite_that_goes_to_a_player_who_has_just_been_added():
    game = Game(
        15479, "changes interest levels lives network owners peers shots values", send_budget=6000
    )
    game.do("wait", frames=(3,))
    game.do("wait", frames=(1, 1))
    game.do("kick", peer="A")
    game.do("spawn", name="s15", kind="plain", traits="", owner="B", place=(109, 118))
    game.do("spoil_link", client="B", rtt=0.15, loss=0.1)
    game.do("wait", frames=(2, 3, 3))
    game.do("spawn", name="s22", kind="plain", traits="shy", owner=None, place=(94, 190))
    game.do("hide", sprite="s22", peer="B")
    game.do("wait", frames=(3,))
    game.do("wait", frames=(3,))
    game.do("wait", frames=(2, 3, 3))
    game.do("wait", frames=(1,))
    game.do("wait", frames=(1,))
    game.do("wait", frames=(1,))
    game.do("add_player", client="B", name="L43")
    game.do("wait", frames=(2, 3, 3))
    game.do("revive", sprite="of-A", owner=None)
    game.do("wait", frames=(1,))
    game.do("whisper", sprite="s15")
    game.do("hand_over", sprite="s15", peer="L43")
    game.do("change_level", name="s70", layer="X", traits="")
    assert game.finish() == []


def test_the_second_heir_replaces_a_frozen_host_if_the_first_has_crashed():
    game = Game(14383, "new_host seats")
    game.do("wait", frames=(2, 3, 3))
    game.do("wait", frames=(4, 4, 4, 4))
    game.do("wait", frames=(4, 4, 4, 4))
    game.do("step_away", client="A", how="crash")
    game.do("change_host", how="freeze", name="H47")
    assert game.finish() == []


@pytest.mark.parametrize("rope_returns", ["never", "first", "last"])
def test_the_joint_of_an_unlisted_rope_comes_back_with_the_rope_and_its_dead_end(rope_returns):
    game = Game(1, "bodies lists lives")
    game.do("spawn", name="s1", kind="plain", traits="solid", owner=None, place=(32, 106))
    game.do("spawn_player", name="s2", kind="owned", traits="solid", owner="A", place=(115, 132))
    game.do("tie", name="s3", first="s1", second="s2")
    game.do("kill", sprite="s1")
    game.do("unlist", sprite="s3")
    game.run(1)
    if rope_returns == "first":
        game.do("list_again", sprite="s3")
    game.do("revive", sprite="s1", owner=None)
    game.run(0.5)
    if rope_returns == "last":
        game.do("list_again", sprite="s3")
    game.run(0.5)
    for manager in (game.match.server, game.clients["A"]):
        assert len(manager.world.space.constraints) == (rope_returns != "never")
    assert game.finish() == []


def test_a_message_may_come_again_after_a_pause_that_the_new_host_has_missed():
    game = Game(15269, "new_host pause")
    for frames in [(1, 1), (1, 1), (4, 4, 4, 4), (4, 4, 4, 4), (1, 1)]:
        game.do("wait", frames=frames)
    game.do("pause", paused=True)
    game.do("wait", frames=(3,))
    game.do("pause", paused=False)
    game.do("change_host", how="crash", name="H32")
    assert game.finish() == []


def test_an_effect_that_an_outage_delays_may_show_in_the_tick_of_the_next():
    game = Game(15290, "messages network")
    game.do("spawn_player", name="s2", kind="owned", traits="", owner="A", place=(191, 153))
    game.do("wait", frames=(3,))
    game.do("spoil_link", client="A", rtt=0.15, loss=1)
    game.do("press", player="A", trick="sparkle", aim=(177, 1))
    game.do("wait", frames=(3,))
    game.do("wait", frames=(4, 4, 4, 4))
    game.do("press", player="A", trick="sparkle", aim=(29, 22))
    game.do("spoil_link", client="A", rtt=0.15, loss=0)
    game.do("wait", frames=(1,))
    assert game.finish() == []


def test_a_player_whose_engine_runs_on_another_players_jumper_is_let_go_to_rest():
    game = Game(16205, "carrying engines")
    game.do("spawn_player", name="s0", kind="owned", traits="jumper", owner="B", place=(172, 190))
    game.do("spawn", name="s4", kind="owned", traits="jumper", owner="A", place=(194, 2))
    game.do("press", player="B", trick="turn", aim=(192, 111))
    game.do("wait", frames=(1,))
    game.do("carry", sprite="s0", parent="s4")
    assert game.finish() == []


def test_a_dead_sprite_that_waits_for_a_message_goes_with_its_zone():
    game = Game(19793, "messages network teleports zones")
    game.do("spawn_player", name="s0", kind="owned", traits="", owner="A", place=(126, 177))
    game.do("wait", frames=(1,))
    game.do("spawn", name="s4", kind="owned", traits="", owner=None, place=(136, 23))
    game.do("wait", frames=(2, 3, 3))
    game.do("wait", frames=(3,))
    game.do("wait", frames=(1,))
    game.do("send_players_to", room="west", other="east")
    game.do("set_zone", sprite="s4", room="west", place=(101, 155))
    game.do("wait", frames=(1,))
    game.do("wait", frames=(1, 1))
    game.do("wait", frames=(1,))
    game.do("wait", frames=(1,))
    game.do("send", sprite="s4", to=None, size=3000)
    game.do("wait", frames=(3,))
    game.do("send_players_to", room="east", other="east")
    game.do("wait", frames=(1,))
    game.do("show_and_kill", sprite="s4")
    game.do("wait", frames=(1, 1))
    game.do("press", player="A", trick="blink", aim=(8, 26))
    game.do("spoil_link", client="A", rtt=0, loss=0)
    game.do("wait", frames=(1,))
    game.do("wait", frames=(2, 3, 3))
    assert game.finish() == []
