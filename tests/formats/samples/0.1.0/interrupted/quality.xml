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
        <Measure name="completeness" score="1.0" error="0.016417" />
        <Measure name="validity" score="1.0" error="0.016397" />
        <Measure name="consistency" score="1.0" error="0.0" />
        <Measure name="outliers" measurable="false" />
      </Measures>
      <Quantiles />
    </Attribute>
    <Attribute name="sepal width (cm)" type="number" weight="0.25">
      <Measures>
        <Measure name="completeness" score="1.0" error="0.016417" />
        <Measure name="validity" score="1.0" error="0.016408" />
        <Measure name="consistency" score="1.0" error="0.0" />
        <Measure name="outliers" measurable="false" />
      </Measures>
      <Quantiles />
    </Attribute>
    <Attribute name="petal length (cm)" type="number" weight="0.25">
      <Measures>
        <Measure name="completeness" score="0.973594" error="0.016422" />
        <Measure name="validity" score="1.0" error="0.016431" />
        <Measure name="consistency" score="1.0" error="0.0" />
        <Measure name="outliers" measurable="false" />
      </Measures>
      <Quantiles />
    </Attribute>
    <Attribute name="petal width (cm)" type="number" weight="0.25">
      <Measures>
        <Measure name="completeness" score="0.983476" error="0.016411" />
        <Measure name="validity" score="1.0" error="0.016416" />
        <Measure name="consistency" score="1.0" error="0.0" />
        <Measure name="outliers" measurable="false" />
      </Measures>
      <Quantiles />
    </Attribute>
  </Attributes>
  <Sites>
    <Site name="east" rows="50">
      <Workload cores="2" memoryBytes="25276149760" gigaflops="95.5" />
      <Scores overall="0.9908">
        <Measures>
          <Measure name="completeness" score="0.972428" error="0.014436" />
          <Measure name="uniqueness" measurable="false" />
          <Measure name="validity" score="1.0" error="0.014372" />
          <Measure name="consistency" score="1.0" error="0.0" />
          <Measure name="timeliness" measurable="false" />
          <Measure name="outliers" measurable="false" />
          <Measure name="balance" measurable="false" />
        </Measures>
      </Scores>
      <Completeness>
        <Measure name="sepal length (cm)" score="0.967619" error="0.028762" />
        <Measure name="sepal width (cm)" score="0.985841" error="0.028716" />
        <Measure name="petal length (cm)" score="0.970874" error="0.028751" />
        <Measure name="petal width (cm)" score="0.965378" error="0.02877" />
      </Completeness>
    </Site>
    <Site name="north" rows="50">
      <Workload cores="2" memoryBytes="25276149760" gigaflops="94.6" />
      <Scores overall="1.0">
        <Measures>
          <Measure name="completeness" score="1.0" error="0.01388" />
          <Measure name="uniqueness" measurable="false" />
          <Measure name="validity" score="1.0" error="0.013912" />
          <Measure name="consistency" score="1.0" error="0.0" />
          <Measure name="timeliness" measurable="false" />
          <Measure name="outliers" measurable="false" />
          <Measure name="balance" score="0.840283" error="0.08421" />
        </Measures>
      </Scores>
      <Completeness>
        <Measure name="sepal length (cm)" score="1.0" error="0.027774" />
        <Measure name="sepal width (cm)" score="1.0" error="0.027844" />
        <Measure name="petal length (cm)" score="0.960444" error="0.027836" />
        <Measure name="petal width (cm)" score="1.0" error="0.027753" />
      </Completeness>
    </Site>
    <Site name="south" rows="50">
      <Workload cores="2" memoryBytes="25276149760" gigaflops="93.4" />
      <Scores overall="1.0">
        <Measures>
          <Measure name="completeness" score="1.0" error="0.01438" />
          <Measure name="uniqueness" measurable="false" />
          <Measure name="validity" score="1.0" error="0.014387" />
          <Measure name="consistency" score="1.0" error="0.0" />
          <Measure name="timeliness" measurable="false" />
          <Measure name="outliers" measurable="false" />
          <Measure name="balance" score="0.838134" error="0.084693" />
        </Measures>
      </Scores>
      <Completeness>
        <Measure name="sepal length (cm)" score="1.0" error="0.028793" />
        <Measure name="sepal width (cm)" score="1.0" error="0.028766" />
        <Measure name="petal length (cm)" score="0.989946" error="0.028763" />
        <Measure name="petal width (cm)" score="0.983834" error="0.028772" />
      </Completeness>
    </Site>
  </Sites>
  <Versions>
    <Version version="1">
      <Scores overall="0.9979">
        <Measures>
          <Measure name="completeness" score="0.993715" error="0.008214" />
          <Measure name="uniqueness" measurable="false" />
          <Measure name="validity" score="1.0" error="0.00821" />
          <Measure name="consistency" score="1.0" error="0.0" />
          <Measure name="timeliness" measurable="false" />
          <Measure name="outliers" measurable="false" />
          <Measure name="balance" score="0.907873" error="0.051547" />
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
  <Before overall="0.9979">
    <Measures>
      <Measure name="completeness" score="0.993715" error="0.008214" />
      <Measure name="uniqueness" measurable="false" />
      <Measure name="validity" score="1.0" error="0.00821" />
      <Measure name="consistency" score="1.0" error="0.0" />
      <Measure name="timeliness" measurable="false" />
      <Measure name="outliers" measurable="false" />
      <Measure name="balance" score="0.907873" error="0.051547" />
    </Measures>
  </Before>
  <After overall="1.0">
    <Measures>
      <Measure name="completeness" score="1.0" error="0.0" />
      <Measure name="uniqueness" measurable="false" />
      <Measure name="validity" score="1.0" error="0.00821" />
      <Measure name="consistency" score="1.0" error="0.0" />
      <Measure name="timeliness" measurable="false" />
      <Measure name="outliers" measurable="false" />
      <Measure name="balance" score="0.907873" error="0.051547" />
    </Measures>
  </After>
  <Flags />
  <Notes />
</DataQualityProfile>
