# In a folder of its own, so that only the tests that ask for it find it.
faulty_plugin = shared_module('gstfaulty', 'faultydecoder.c', dependencies: gst_video_dep)
