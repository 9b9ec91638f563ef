<annotation xmlns:b="b" a:verified="yes"><a:object><name>a</name><a:difficult>1</a:difficult>
<a:bndbox><xmin>1</xmin><ymin>2</ymin><b:xmax>9</b:xmax><a:ymax>8</a:ymax></a:bndbox></a:object>
<Object><name>a</name><a:bndbox><xmin>3</xmin><ymin>2</ymin><xmax>7</xmax><ymax>8</ymax></a:bndbox></Object>
</annotation>
