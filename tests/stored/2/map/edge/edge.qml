<qgis version="3.40.0" styleCategories="Symbology">
  <renderer-v2 type="categorizedSymbol" attr="PROBABILITY">
    <categories>
      <category value="10" symbol="10" label="10% chance of ice" render="true" />
      <category value="50" symbol="50" label="50%" render="true" />
      <category value="90" symbol="90" label="90%" render="true" />
    </categories>
    <symbols>
      <symbol name="10" type="line" alpha="1">
        <layer class="SimpleLine" enabled="1">
          <Option type="Map">
            <Option name="line_color" value="#111111" type="QString" />
            <Option name="line_width" value="0.25" type="QString" />
            <Option name="line_style" value="dot" type="QString" />
          </Option>
        </layer>
      </symbol>
      <symbol name="50" type="line" alpha="1">
        <layer class="SimpleLine" enabled="1">
          <Option type="Map">
            <Option name="line_color" value="#111111" type="QString" />
            <Option name="line_width" value="0.7" type="QString" />
            <Option name="line_style" value="solid" type="QString" />
          </Option>
        </layer>
      </symbol>
      <symbol name="90" type="line" alpha="1">
        <layer class="SimpleLine" enabled="1">
          <Option type="Map">
            <Option name="line_color" value="#111111" type="QString" />
            <Option name="line_width" value="0.25" type="QString" />
            <Option name="line_style" value="dash" type="QString" />
          </Option>
        </layer>
      </symbol>
    </symbols>
  </renderer-v2>
</qgis>