<qgis version="3.40.0" styleCategories="Symbology">
  <renderer-v2 type="categorizedSymbol" attr="'band'">
    <categories>
      <category value="band" symbol="band" label="10 to 90%" render="true" />
    </categories>
    <symbols>
      <symbol name="band" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="outline_color" value="#00000000" type="QString" />
            <Option name="outline_width" value="0.5" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
            <Option name="color" value="#66ffffff" type="QString" />
          </Option>
        </layer>
      </symbol>
    </symbols>
  </renderer-v2>
</qgis>