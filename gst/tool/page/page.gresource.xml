<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/freedesktop/gstreamer/clvision/page">
    <file>index.html</file>
    <file>page.css</file>
    <file>common.js</file>
    <file>model.js</file>
    <file>selection.js</file>
    <file>summary.js</file>
    <file>timeline.js</file>
    <file>chart.js</file>
    <file>cards.js</file>
    <file>main.js</file>
  </gresource>
</gresources>
