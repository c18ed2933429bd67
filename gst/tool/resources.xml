<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/freedesktop/gstreamer/clvision">
    <file>page/index.html</file>
    <file>page/page.css</file>
    <file>page/common.js</file>
    <file>page/model.js</file>
    <file>page/selection.js</file>
    <file>page/summary.js</file>
    <file>page/timeline.js</file>
    <file>page/chart.js</file>
    <file>page/cards.js</file>
    <file>page/main.js</file>
    <file alias="sql/queries.sql">page/queries.sql</file>
    <file alias="sql/adding.sql">report/adding.sql</file>
    <file alias="sql/changes.sql">report/changes.sql</file>
    <file alias="sql/keeping.sql">report/keeping.sql</file>
    <file alias="sql/resuming.sql">report/resuming.sql</file>
    <file alias="sql/schema.sql">report/schema.sql</file>
    <file alias="sql/settling.sql">report/settling.sql</file>
    <file alias="sql/takeover.sql">report/takeover.sql</file>
  </gresource>
</gresources>
