<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/freedesktop/gstreamer/clvision/report">
    <file>sql/adding.sql</file>
    <file>sql/keeping.sql</file>
    <file>sql/outputs.sql</file>
    <file>sql/resuming.sql</file>
    <file>sql/schema.sql</file>
    <file>sql/settling.sql</file>
    <file>sql/takeover.sql</file>
  </gresource>
</gresources>
