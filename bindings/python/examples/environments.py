"""1,024 environments in one world, as a Gymnasium vector environment. In each, a puck is pushed to the origin."""

import gymnasium as gym
import numpy as np
from gymnasium.vector.utils import batch_space

import swathe
from swathe import Vec2


class Puck(swathe.Component):
    position: Vec2
    velocity: Vec2
    push: Vec2
    steps: int
    reward: float
    arrived: bool


@swathe.rule
def slide(puck: Puck, rng: swathe.Random, limit: int):
    if puck.arrived or puck.steps == limit:  # Gymnasium resets in the step after the last.
        puck.position, puck.velocity = (rng.uniform(-1, 1), rng.uniform(-1, 1)), (0, 0)
        puck.steps, puck.reward, puck.arrived = 0, 0, False
        return
    puck.velocity = puck.velocity * 0.9 + puck.push * 0.01
    puck.position += puck.velocity
    puck.steps += 1
    puck.reward = -puck.position.length()
    puck.arrived = puck.position.length() < 0.05


class Pucks(gym.vector.VectorEnv):
    metadata = {"autoreset_mode": gym.vector.AutoresetMode.NEXT_STEP}

    def __init__(self, num_envs=1024, limit=200):
        self.num_envs, self.limit, self.system = num_envs, limit, slide(limit=limit)
        self.single_observation_space = gym.spaces.Box(-np.inf, np.inf, (4,), np.float64)
        self.single_action_space = gym.spaces.Box(-1, 1, (2,), np.float64)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.world = swathe.World(seed=self.np_random.integers(2**63))
        self.world.spawn(Puck(arrived=True), count=self.num_envs)
        self.pucks = self.world.query(Puck)
        return self.step(np.zeros(2))[0], {}

    def step(self, actions):
        pucks = self.pucks
        pucks.push = np.clip(actions, -1, 1)
        self.world.run(self.system)
        seen = np.hstack([pucks.position, pucks.velocity])
        return seen, pucks.reward.copy(), pucks.arrived.copy(), pucks.steps == self.limit, {}


if __name__ == "__main__":
    environments = gym.wrappers.vector.RecordEpisodeStatistics(Pucks())
    seen, _ = environments.reset(seed=0)
    for _ in range(1000):
        seen, *_ = environments.step(-4 * seen[:, :2] - 20 * seen[:, 2:])
    print(f"{environments.episode_count:,} episodes, of {np.mean(environments.length_queue):.0f} steps lately")
