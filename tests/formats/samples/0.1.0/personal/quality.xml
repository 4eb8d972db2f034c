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
    <Attribute name="sepal length (cm)" type="number" weight="0.25" value="0.547068">
      <Measures>
        <Measure name="completeness" score="1.0" error="0.0" />
        <Measure name="validity" score="1.0" error="0.0" />
        <Measure name="consistency" score="1.0" error="0.0" />
        <Measure name="outliers" score="1.0" error="0.0" />
      </Measures>
      <Quantiles>
        <Quantile name="5">4.6</Quantile>
        <Quantile name="25">5.1</Quantile>
        <Quantile name="50">5.9</Quantile>
        <Quantile name="75">6.5</Quantile>
        <Quantile name="95">7.3</Quantile>
      </Quantiles>
      <Fences>
        <Fence>2.430679560328758</Fence>
        <Fence>9.855300762787508</Fence>
      </Fences>
      <Ranks value="3" outliers="1" missing="1" total="5" />
    </Attribute>
    <Attribute name="sepal width (cm)" type="number" weight="0.25" value="0.328554">
      <Measures>
        <Measure name="completeness" score="1.0" error="0.0" />
        <Measure name="validity" score="1.0" error="0.0" />
        <Measure name="consistency" score="1.0" error="0.0" />
        <Measure name="outliers" score="1.0" error="0.0" />
      </Measures>
      <Quantiles>
        <Quantile name="5">2.3</Quantile>
        <Quantile name="25">2.8</Quantile>
        <Quantile name="50">3.0</Quantile>
        <Quantile name="75">3.3</Quantile>
        <Quantile name="95">3.8</Quantile>
      </Quantiles>
      <Fences>
        <Fence>1.2829257920868717</Fence>
        <Fence>4.817596530562106</Fence>
      </Fences>
      <Ranks value="4" outliers="1" missing="1" total="6" />
    </Attribute>
    <Attribute name="petal length (cm)" type="number" weight="0.25" value="0.941662">
      <Measures>
        <Measure name="completeness" score="1.0" error="0.0" />
        <Measure name="validity" score="1.0" error="0.0" />
        <Measure name="consistency" score="1.0" error="0.0" />
        <Measure name="outliers" score="1.0" error="0.0" />
      </Measures>
      <Quantiles>
        <Quantile name="5">1.3</Quantile>
        <Quantile name="25">1.6</Quantile>
        <Quantile name="50">4.5</Quantile>
        <Quantile name="75">5.2</Quantile>
        <Quantile name="95">6.1</Quantile>
      </Quantiles>
      <Fences>
        <Fence>-2.193135876023902</Fence>
        <Fence>10.070747360180285</Fence>
      </Fences>
      <Ranks value="2" outliers="1" missing="1" total="4" />
    </Attribute>
    <Attribute name="petal width (cm)" type="number" weight="0.25" value="0.974281">
      <Measures>
        <Measure name="completeness" score="1.0" error="0.0" />
        <Measure name="validity" score="1.0" error="0.0" />
        <Measure name="consistency" score="1.0" error="0.0" />
        <Measure name="outliers" score="1.0" error="0.0" />
      </Measures>
      <Quantiles>
        <Quantile name="5">0.2</Quantile>
        <Quantile name="25">0.3</Quantile>
        <Quantile name="50">1.4</Quantile>
        <Quantile name="75">1.8</Quantile>
        <Quantile name="95">2.3</Quantile>
      </Quantiles>
      <Fences>
        <Fence>-1.1317851702780777</Fence>
        <Fence>3.748908901427506</Fence>
      </Fences>
      <Ranks value="1" outliers="1" missing="1" total="3" />
    </Attribute>
  </Attributes>
  <Sites>
    <Site name="east" rows="50">
      <Workload cores="2" memoryBytes="25276149760" gigaflops="92.0" />
      <Scores overall="1.0">
        <Measures>
          <Measure name="completeness" score="1.0" error="0.0" />
          <Measure name="uniqueness" score="1.0" error="0.0" />
          <Measure name="validity" score="1.0" error="0.0" />
          <Measure name="consistency" score="1.0" error="0.0" />
          <Measure name="timeliness" measurable="false" />
          <Measure name="outliers" score="1.0" error="0.0" />
          <Measure name="balance" score="0.825" error="0.0" />
        </Measures>
      </Scores>
      <Completeness>
        <Measure name="sepal length (cm)" score="1.0" error="0.0" />
        <Measure name="sepal width (cm)" score="1.0" error="0.0" />
        <Measure name="petal length (cm)" score="1.0" error="0.0" />
        <Measure name="petal width (cm)" score="1.0" error="0.0" />
      </Completeness>
    </Site>
    <Site name="north" rows="50">
      <Workload cores="2" memoryBytes="25276149760" gigaflops="93.5" />
      <Scores overall="1.0">
        <Measures>
          <Measure name="completeness" score="1.0" error="0.0" />
          <Measure name="uniqueness" score="1.0" error="0.0" />
          <Measure name="validity" score="1.0" error="0.0" />
          <Measure name="consistency" score="1.0" error="0.0" />
          <Measure name="timeliness" measurable="false" />
          <Measure name="outliers" score="1.0" error="0.0" />
          <Measure name="balance" score="0.975" error="0.0" />
        </Measures>
      </Scores>
      <Completeness>
        <Measure name="sepal length (cm)" score="1.0" error="0.0" />
        <Measure name="sepal width (cm)" score="1.0" error="0.0" />
        <Measure name="petal length (cm)" score="1.0" error="0.0" />
        <Measure name="petal width (cm)" score="1.0" error="0.0" />
      </Completeness>
    </Site>
    <Site name="south" rows="50">
      <Workload cores="2" memoryBytes="25276149760" gigaflops="93.9" />
      <Scores overall="1.0">
        <Measures>
          <Measure name="completeness" score="1.0" error="0.0" />
          <Measure name="uniqueness" score="1.0" error="0.0" />
          <Measure name="validity" score="1.0" error="0.0" />
          <Measure name="consistency" score="1.0" error="0.0" />
          <Measure name="timeliness" measurable="false" />
          <Measure name="outliers" score="1.0" error="0.0" />
          <Measure name="balance" score="0.9" error="0.0" />
        </Measures>
      </Scores>
      <Completeness>
        <Measure name="sepal length (cm)" score="1.0" error="0.0" />
        <Measure name="sepal width (cm)" score="1.0" error="0.0" />
        <Measure name="petal length (cm)" score="1.0" error="0.0" />
        <Measure name="petal width (cm)" score="1.0" error="0.0" />
      </Completeness>
    </Site>
  </Sites>
  <Versions>
    <Version version="1">
      <Scores overall="1.0">
        <Measures>
          <Measure name="completeness" score="1.0" error="0.0" />
          <Measure name="uniqueness" score="1.0" error="0.0" />
          <Measure name="validity" score="1.0" error="0.0" />
          <Measure name="consistency" score="1.0" error="0.0" />
          <Measure name="timeliness" measurable="false" />
          <Measure name="outliers" score="1.0" error="0.0" />
          <Measure name="balance" score="0.9" error="0.0" />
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
  <Before overall="1.0">
    <Measures>
      <Measure name="completeness" score="1.0" error="0.0" />
      <Measure name="uniqueness" score="1.0" error="0.0" />
      <Measure name="validity" score="1.0" error="0.0" />
      <Measure name="consistency" score="1.0" error="0.0" />
      <Measure name="timeliness" measurable="false" />
      <Measure name="outliers" score="1.0" error="0.0" />
      <Measure name="balance" score="0.9" error="0.0" />
    </Measures>
  </Before>
  <After overall="1.0">
    <Measures>
      <Measure name="completeness" score="1.0" error="0.0" />
      <Measure name="uniqueness" score="1.0" error="0.0" />
      <Measure name="validity" score="1.0" error="0.0" />
      <Measure name="consistency" score="1.0" error="0.0" />
      <Measure name="timeliness" measurable="false" />
      <Measure name="outliers" score="1.0" error="0.0" />
      <Measure name="balance" score="0.9" error="0.0" />
    </Measures>
  </After>
  <Flags />
  <Notes />
</DataQualityProfile>
