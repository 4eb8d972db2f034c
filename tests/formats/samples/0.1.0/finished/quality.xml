<?xml version='1.0' encoding='utf-8'?>
<DataQualityProfile formatVersion="1">
  <Tolerances>
    <Tolerance name="completeness">0.6</Tolerance>
    <Tolerance name="uniqueness">0.0</Tolerance>
    <Tolerance name="validity">0.6</Tolerance>
    <Tolerance name="consistency">0.6</Tolerance>
    <Tolerance name="timeliness">0.0</Tolerance>
    <Tolerance name="outliers">0.6</Tolerance>
    <Tolerance name="balance">0.0</Tolerance>
  </Tolerances>
  <Attributes>
    <Attribute name="sepal length (cm)" type="number" weight="0.25">
      <Measures>
        <Measure name="completeness" score="1.0" error="0.016008" />
        <Measure name="validity" score="0.992128" error="0.016011" />
        <Measure name="consistency" score="1.0" error="0.0" />
        <Measure name="outliers" measurable="false" />
      </Measures>
      <Quantiles />
    </Attribute>
    <Attribute name="sepal width (cm)" type="number" weight="0.25">
      <Measures>
        <Measure name="completeness" score="1.0" error="0.016001" />
        <Measure name="validity" score="1.0" error="0.016003" />
        <Measure name="consistency" score="1.0" error="0.0" />
        <Measure name="outliers" measurable="false" />
      </Measures>
      <Quantiles />
    </Attribute>
    <Attribute name="petal length (cm)" type="number" weight="0.25">
      <Measures>
        <Measure name="completeness" score="0.985779" error="0.016007" />
        <Measure name="validity" score="0.996474" error="0.016005" />
        <Measure name="consistency" score="1.0" error="0.0" />
        <Measure name="outliers" measurable="false" />
      </Measures>
      <Quantiles />
    </Attribute>
    <Attribute name="petal width (cm)" type="number" weight="0.25">
      <Measures>
        <Measure name="completeness" score="0.963965" error="0.016043" />
        <Measure name="validity" score="0.997492" error="0.016003" />
        <Measure name="consistency" score="1.0" error="0.0" />
        <Measure name="outliers" measurable="false" />
      </Measures>
      <Quantiles />
    </Attribute>
  </Attributes>
  <Sites>
    <Site name="east" rows="50">
      <Workload cores="2" memoryBytes="25276149760" gigaflops="93.1" />
      <Scores overall="0.9976">
        <Measures>
          <Measure name="completeness" score="0.992873" error="0.013521" />
          <Measure name="uniqueness" measurable="false" />
          <Measure name="validity" score="1.0" error="0.013522" />
          <Measure name="consistency" score="1.0" error="0.0" />
          <Measure name="timeliness" measurable="false" />
          <Measure name="outliers" measurable="false" />
          <Measure name="balance" score="0.801879" error="0.091364" />
        </Measures>
      </Scores>
      <Completeness>
        <Measure name="sepal length (cm)" score="1.0" error="0.027031" />
        <Measure name="sepal width (cm)" score="1.0" error="0.027036" />
        <Measure name="petal length (cm)" score="0.984544" error="0.027044" />
        <Measure name="petal width (cm)" score="0.976729" error="0.027059" />
      </Completeness>
    </Site>
    <Site name="north" rows="50">
      <Workload cores="2" memoryBytes="25276149760" gigaflops="91.5" />
      <Scores overall="0.9915">
        <Measures>
          <Measure name="completeness" score="0.982647" error="0.014117" />
          <Measure name="uniqueness" measurable="false" />
          <Measure name="validity" score="0.991741" error="0.014092" />
          <Measure name="consistency" score="1.0" error="0.0" />
          <Measure name="timeliness" measurable="false" />
          <Measure name="outliers" measurable="false" />
          <Measure name="balance" score="0.824891" error="0.090446" />
        </Measures>
      </Scores>
      <Completeness>
        <Measure name="sepal length (cm)" score="0.997281" error="0.02817" />
        <Measure name="sepal width (cm)" score="0.998216" error="0.02817" />
        <Measure name="petal length (cm)" score="0.981565" error="0.028188" />
        <Measure name="petal width (cm)" score="0.953526" error="0.028286" />
      </Completeness>
    </Site>
    <Site name="south" rows="50">
      <Workload cores="2" memoryBytes="25276149760" gigaflops="94.0" />
      <Scores overall="0.996">
        <Measures>
          <Measure name="completeness" score="0.996939" error="0.013983" />
          <Measure name="uniqueness" measurable="false" />
          <Measure name="validity" score="0.991176" error="0.01399" />
          <Measure name="consistency" score="1.0" error="0.0" />
          <Measure name="timeliness" measurable="false" />
          <Measure name="outliers" measurable="false" />
          <Measure name="balance" measurable="false" />
        </Measures>
      </Scores>
      <Completeness>
        <Measure name="sepal length (cm)" score="1.0" error="0.028007" />
        <Measure name="sepal width (cm)" score="1.0" error="0.027966" />
        <Measure name="petal length (cm)" score="0.991238" error="0.027968" />
        <Measure name="petal width (cm)" score="0.961125" error="0.028045" />
      </Completeness>
    </Site>
  </Sites>
  <Versions>
    <Version version="1">
      <Scores overall="0.996">
        <Measures>
          <Measure name="completeness" score="0.990863" error="0.008007" />
          <Measure name="uniqueness" measurable="false" />
          <Measure name="validity" score="0.997044" error="0.008004" />
          <Measure name="consistency" score="1.0" error="0.0" />
          <Measure name="timeliness" measurable="false" />
          <Measure name="outliers" measurable="false" />
          <Measure name="balance" score="0.942062" error="0.055321" />
        </Measures>
      </Scores>
      <Excludes />
      <Drops />
    </Version>
  </Versions>
  <Rules>
    <Rule dimension="completeness" action="mean" column="sepal length (cm)" />
    <Rule dimension="completeness" action="mean" column="sepal width (cm)" />
    <Rule dimension="completeness" action="mean" column="petal length (cm)" />
    <Rule dimension="completeness" action="mean" column="petal width (cm)" />
  </Rules>
  <Before overall="0.996">
    <Measures>
      <Measure name="completeness" score="0.990863" error="0.008007" />
      <Measure name="uniqueness" measurable="false" />
      <Measure name="validity" score="0.997044" error="0.008004" />
      <Measure name="consistency" score="1.0" error="0.0" />
      <Measure name="timeliness" measurable="false" />
      <Measure name="outliers" measurable="false" />
      <Measure name="balance" score="0.942062" error="0.055321" />
    </Measures>
  </Before>
  <After overall="0.999">
    <Measures>
      <Measure name="completeness" score="1.0" error="0.0" />
      <Measure name="uniqueness" measurable="false" />
      <Measure name="validity" score="0.997044" error="0.008004" />
      <Measure name="consistency" score="1.0" error="0.0" />
      <Measure name="timeliness" measurable="false" />
      <Measure name="outliers" measurable="false" />
      <Measure name="balance" score="0.942062" error="0.055321" />
    </Measures>
  </After>
  <Flags />
  <Notes />
</DataQualityProfile>
