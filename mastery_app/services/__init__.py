"""Everything that reads or writes our tables.

The packages here load a module when it is first used. Code that runs at start-up (admin, hooks, tasks,
template tags) therefore imports the module and not its functions, and a web process starts without numpy.
"""
