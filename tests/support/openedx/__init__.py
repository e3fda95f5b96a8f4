"""A stand-in for the few parts of Open edX that the plug-in uses. The plug-in loader is the real one."""
