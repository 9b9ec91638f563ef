<?xml version="1.0" encoding="UTF-8"?>
<annotation><size><width>120</width><height>160</height></size>
<object><name>橙</name><occluded>1</occluded><overlap>20%</overlap>
<bndbox><xmin>1</xmin><ymin>2</ymin><xmax>9</xmax><ymax>8</ymax></bndbox>
<attributes><attribute><name>occlusion</name><value>0,7</value></attribute>
<attribute><name>difficult</name><value>True</value></attribute></attributes></object>
<object><name>b</name><bndbox><xmin>5</xmin><ymin>5</ymin><xmax>99</xmax><ymax>70</ymax></bndbox></object>
</annotation>
