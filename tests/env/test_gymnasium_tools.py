"""The environments under Gymnasium's own checker and wrappers."""

import gymnasium as gym
import numpy as np
import pytest
from env.playing import DEAL, IDS, make, play_out, random_legal, winning_line
from gymnasium.utils.env_checker import check_env


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("env_id", IDS)
@pytest.mark.parametrize(
    "keywords",
    [{}, {"observation": "grid", "reveal_hidden": True, "reward": "progress", "deals": [37, 38]}],
)
def test_check_env_passes_without_warnings(env_id, keywords):
    check_env(gym.make(env_id, **keywords).unwrapped)


def test_the_action_space_samples_from_the_mask():
    env = make(on_illegal="raise")
    env.action_space.seed(0)
    (_, info), steps = env.reset(seed=0), 0
    while not env.unwrapped.game.over:
        info, steps = env.step(env.action_space.sample(mask=info["action_mask"]))[-1], steps + 1
    assert info["moves"] == steps
    assert env.action_space.sample(mask=info["action_mask"]) == DEAL


def test_record_episode_statistics_sees_a_win():
    env = gym.wrappers.RecordEpisodeStatistics(make())
    line = winning_line(env.reset(seed=0)[1]["deal"])
    episode = [env.step(action) for action in line][-1][-1]["episode"]
    assert (episode["r"], episode["l"]) == (1, len(line))


def test_record_episode_statistics_on_a_batch():
    envs = gym.wrappers.vector.RecordEpisodeStatistics(gym.make_vec("Scorpion-v0", 16))
    (_, infos), random, wins = envs.reset(seed=0), np.random.default_rng(0), 0
    for _ in range(200):
        *_, ended, _, infos = envs.step(random_legal(infos["action_mask"], random))
        if ended.any():
            assert (infos["episode"]["l"] == infos["moves"])[ended].all()
            assert (infos["episode"]["r"] == infos["is_success"])[ended].all()
            wins += infos["is_success"].sum()
    assert wins > 0


def test_record_video_writes_a_frame_for_each_position(tmp_path):
    from imageio_ffmpeg import count_frames_and_secs

    env = make(render_mode="rgb_array", max_episode_steps=5)
    with gym.wrappers.RecordVideo(env, str(tmp_path / "videos"), lambda _: True) as env:
        steps = list(play_out(env, env.reset(seed=0)[1], np.random.default_rng(0)))
    (video,) = (tmp_path / "videos").glob("*.mp4")
    assert count_frames_and_secs(str(video))[0] == len(steps) + 1


@pytest.mark.filterwarnings("ignore:.*HumanRendering wrapper is being applied")
@pytest.mark.parametrize("batch", [False, True])
def test_human_rendering_opens_a_window_with_the_table(batch, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    import pygame

    env = (gym.make_vec if batch else gym.make)("Scorpion-v0", render_mode="human")
    env.reset(seed=0)
    shown = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
    if batch:
        assert env.action_masks()[0].nonzero()[0].tolist() == env.game(0).legal_actions()
        assert len(env.positions()) == 1
    env.close()
    pictured = make(render_mode="rgb_array")
    pictured.reset(seed=0)
    assert np.array_equal(shown, pictured.render())
