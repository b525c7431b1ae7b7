<qgis version="3.40.0" styleCategories="Symbology">
  <renderer-v2 type="categorizedSymbol" attr="split">
    <categories>
      <category value="train" symbol="train" label="Training" render="true" />
      <category value="val" symbol="val" label="Validation" render="true" />
      <category value="test" symbol="test" label="Test" render="true" />
      <category value="none" symbol="none" label="Unused" render="true" />
    </categories>
    <symbols>
      <symbol name="train" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="outline_color" value="#0072b2" type="QString" />
            <Option name="outline_width" value="0.5" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
            <Option name="color" value="#2d0072b2" type="QString" />
          </Option>
        </layer>
      </symbol>
      <symbol name="val" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="outline_color" value="#e69f00" type="QString" />
            <Option name="outline_width" value="0.5" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
            <Option name="color" value="#2de69f00" type="QString" />
          </Option>
        </layer>
      </symbol>
      <symbol name="test" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="outline_color" value="#cc79a7" type="QString" />
            <Option name="outline_width" value="0.5" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
            <Option name="color" value="#2dcc79a7" type="QString" />
          </Option>
        </layer>
      </symbol>
      <symbol name="none" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="outline_color" value="#828282" type="QString" />
            <Option name="outline_width" value="0.5" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
            <Option name="color" value="#2d828282" type="QString" />
          </Option>
        </layer>
      </symbol>
    </symbols>
  </renderer-v2>
</qgis>