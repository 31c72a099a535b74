# An RL Zoo entry for PPO. docs/training.md has the command.
# Environment options go in that command, since the Zoo would validate without those of an entry.
Crossing/Easy-v0: &mlp
  policy: MlpPolicy
  policy_kwargs: "dict(net_arch=[128, 64], activation_fn=nn.ReLU)"
  n_timesteps: !!float 2e5
  n_envs: 64
  n_steps: 32
  batch_size: 512
  n_epochs: 2
  learning_rate: !!float 2e-3
  gae_lambda: 0.8
  ent_coef: 0.01

Crossing/Medium-v0:
  <<: *mlp
  n_timesteps: !!float 1e6
