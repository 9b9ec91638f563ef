<annotation verified="yes">
	<folder>p</folder><filename>a.jpg</filename><frame>upright</frame>
	<size><width>160</width><height>120</height></size>
	<prelabel><model>starter</model><boxes>12ab</boxes></prelabel>
	<object>
		<name>ripe_occ70</name><difficult>1</difficult>
		<bndbox><xmin>20</xmin><ymin>10</ymin><xmax>60.5</xmax><ymax>50</ymax></bndbox>
	</object>
</annotation>
