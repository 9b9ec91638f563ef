<annotation>
<object><type>robndbox</type><name>a</name><robndbox><cx>80</cx><cy>65</cy><w>80</w><h>30</h><angle>0.5</angle></robndbox></object>
<object><name>b</name><polygon><pt><x>65</x><y>105</y></pt><pt><x>95</x><y>25</y></pt></polygon></object>
<object><name>c</name><rotation>30</rotation><bndbox><xmin>40</xmin><ymin>50</ymin><xmax>120</xmax><ymax>80</ymax></bndbox></object>
</annotation>
