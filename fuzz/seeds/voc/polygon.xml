<annotation><object><name>ripe</name>
<bndbox><xmin>20</xmin><xmax>60</xmax><ymin>10</ymin><ymax>50</ymax></bndbox>
<polygon><x1>20</x1><y1>10.5</y1><pt><x>60</x><y>50</y></pt></polygon></object></annotation>
