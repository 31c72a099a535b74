"""Running jobs, each in a process of its own, on this machine or on a Dask cluster.

SB3 seeds global generators, so jobs in two threads of one worker would disturb each other; and a
job that crashes then takes no other with it.
"""

from crossing_training.runs.jobs.pool import JobPool, job_pool, store_files

__all__ = ["JobPool", "job_pool", "store_files"]
