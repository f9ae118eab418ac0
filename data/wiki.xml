<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11" xml:lang="en">
  <siteinfo>
    <sitename>Birdpedia</sitename>
    <dbname>birdwiki</dbname>
  </siteinfo>
  <page>
    <title>Arctic tern</title>
    <ns>0</ns>
    <id>1</id>
    <revision>
      <id>101</id>
      <timestamp>2021-03-14T09:26:00Z</timestamp>
      <text xml:space="preserve">The '''Arctic tern''' flies from the Arctic to the Antarctic and back each year.
It sees two summers.

[[Category:Seabirds]]</text>
    </revision>
  </page>
  <page>
    <title>Sea swallow</title>
    <ns>0</ns>
    <id>2</id>
    <redirect title="Arctic tern" />
    <revision>
      <id>102</id>
      <timestamp>2021-03-15T17:02:11Z</timestamp>
      <text xml:space="preserve">#REDIRECT [[Arctic tern]]</text>
    </revision>
  </page>
  <page>
    <title>Kākāpō</title>
    <ns>0</ns>
    <id>3</id>
    <revision>
      <id>103</id>
      <timestamp>2022-11-02T21:40:05Z</timestamp>
      <comment>Say where it lives</comment>
      <text xml:space="preserve">The '''kākāpō''' is a flightless parrot of New Zealand.&lt;ref&gt;It climbs well.&lt;/ref&gt;

[[Category:Parrots]]</text>
    </revision>
  </page>
  <page>
    <title>Talk:Kākāpō</title>
    <ns>1</ns>
    <id>4</id>
    <revision>
      <id>104</id>
      <timestamp>2023-01-20T08:00:42Z</timestamp>
      <text xml:space="preserve">Should "night parrot" &amp; "owl parrot" redirect here?</text>
    </revision>
  </page>
  <page>
    <title>Rüppell's vulture</title>
    <ns>0</ns>
    <id>5</id>
    <revision>
      <id>105</id>
      <timestamp>2024-06-30T12:15:59Z</timestamp>
      <text xml:space="preserve">'''Rüppell's vulture''' has been met at a height of over 11,000 m.

[[Category:Birds of prey]]</text>
    </revision>
  </page>
</mediawiki>
