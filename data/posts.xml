<?xml version="1.0" encoding="utf-8"?>
<posts>
  <row Id="1" PostTypeId="1" CreationDate="2023-04-02T10:15:00.000" Score="12" Title="Why is my sourdough so dense?" Body="&lt;p&gt;It rises, then sinks in the oven.&lt;/p&gt;&#xA;" />
  <row Id="2" PostTypeId="2" ParentId="1" CreationDate="2023-04-02T11:40:00.000" Score="30" Body="&lt;p&gt;It has proved for too long. Try an hour less.&lt;/p&gt;&#xA;" />
  <row Id="3" PostTypeId="1" CreationDate="2023-09-18T19:05:00.000" Score="4" Title="Can crème fraîche be frozen?" Body="&lt;p&gt;I bought far too much.&lt;/p&gt;&#xA;" />
  <row Id="4" PostTypeId="2" ParentId="1" CreationDate="2024-01-07T08:30:00.000" Score="-1" Body="&lt;p&gt;Use more yeast.&lt;/p&gt;&#xA;" />
  <row Id="5" PostTypeId="2" ParentId="3" CreationDate="2024-02-11T14:00:00.000" Score="9" Body="&lt;p&gt;Yes, but it splits, so keep it for sauces.&lt;/p&gt;&#xA;" />
</posts>
