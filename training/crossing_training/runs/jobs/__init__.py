"""Running jobs, each in a process of its own, on this machine or on a Dask cluster.

A pool such as loky's will not do. There, one job that crashes fails all the others, a running job
cannot be stopped at a time limit, and a job inherits the globals that the one before it left.
"""
