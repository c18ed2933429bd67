<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/freedesktop/gstreamer/clvision">
    <file>page/index.html</file>
    <file>page/page.css</file>
    <file>page/common.js</file>
    <file>page/time.js</file>
    <file>page/names.js</file>
    <file>page/model.js</file>
    <file>page/address.js</file>
    <file>page/selection.js</file>
    <file>page/paths.js</file>
    <file>page/summary.js</file>
    <file>page/timeline.js</file>
    <file>page/counts.js</file>
    <file>page/board.js</file>
    <file>page/search.js</file>
    <file>page/cards.js</file>
    <file>page/player.js</file>
    <file>page/grid.js</file>
    <file>page/filters.js</file>
    <file>page/main.js</file>
    <file alias="sql/queries.sql">page/queries.sql</file>
    <file alias="sql/adding.sql">report/adding.sql</file>
    <file alias="sql/changes.sql">report/changes.sql</file>
    <file alias="sql/keeping.sql">report/keeping.sql</file>
    <file alias="sql/objects.sql">report/objects.sql</file>
    <file alias="sql/resuming.sql">report/resuming.sql</file>
    <file alias="sql/schema.sql">report/schema.sql</file>
    <file alias="sql/settling.sql">report/settling.sql</file>
    <file alias="sql/takeover.sql">report/takeover.sql</file>
  </gresource>
</gresources>
