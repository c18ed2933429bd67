replay = shared_module('replay', 'replay.c', dependencies: analytics_dep)
