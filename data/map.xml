<?xml version="1.0" encoding="UTF-8"?>
<osm version="0.6">
  <node id="11" lat="0.0010" lon="0.0010"/>
  <node id="12" lat="0.0010" lon="0.0030">
    <tag k="amenity" v="cafe"/>
    <tag k="name" v="Null Island Café"/>
  </node>
  <node id="13" lat="0.0025" lon="0.0030"/>
  <node id="14" lat="0.0040" lon="0.0015">
    <tag k="amenity" v="bench"/>
  </node>
  <way id="21">
    <nd ref="13"/>
    <nd ref="12"/>
    <nd ref="11"/>
    <tag k="name" v="Harbour Lane"/>
  </way>
  <way id="22">
    <nd ref="13"/>
    <nd ref="14"/>
    <tag k="name" v="Lighthouse Path"/>
  </way>
</osm>
