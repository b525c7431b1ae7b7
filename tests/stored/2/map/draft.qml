<qgis version="3.40.0" styleCategories="Symbology">
  <renderer-v2 type="categorizedSymbol" attr="coalesce(CT, POLY_TYPE)">
    <categories>
      <category value="00" symbol="00" label="00: 0%" render="true" />
      <category value="01" symbol="01" label="01: 0–10%" render="true" />
      <category value="10" symbol="10" label="10: 5–15%" render="true" />
      <category value="20" symbol="20" label="20: 15–25%" render="true" />
      <category value="30" symbol="30" label="30: 25–35%" render="true" />
      <category value="40" symbol="40" label="40: 35–45%" render="true" />
      <category value="50" symbol="50" label="50: 45–55%" render="true" />
      <category value="60" symbol="60" label="60: 55–65%" render="true" />
      <category value="70" symbol="70" label="70: 65–75%" render="true" />
      <category value="80" symbol="80" label="80: 75–85%" render="true" />
      <category value="90" symbol="90" label="90: 85–95%" render="true" />
      <category value="91" symbol="91" label="91: 90–100%" render="true" />
      <category value="92" symbol="92" label="92: 100%" render="true" />
      <category value="L" symbol="L" label="Land" render="true" />
    </categories>
    <symbols>
      <symbol name="00" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="outline_color" value="#141414" type="QString" />
            <Option name="outline_width" value="0.25" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
            <Option name="color" value="#b00064ff" type="QString" />
          </Option>
        </layer>
      </symbol>
      <symbol name="01" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="outline_color" value="#141414" type="QString" />
            <Option name="outline_width" value="0.25" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
            <Option name="color" value="#b096c8ff" type="QString" />
          </Option>
        </layer>
      </symbol>
      <symbol name="10" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="outline_color" value="#141414" type="QString" />
            <Option name="outline_width" value="0.25" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
            <Option name="color" value="#b08cffa0" type="QString" />
          </Option>
        </layer>
      </symbol>
      <symbol name="20" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="outline_color" value="#141414" type="QString" />
            <Option name="outline_width" value="0.25" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
            <Option name="color" value="#b08cffa0" type="QString" />
          </Option>
        </layer>
      </symbol>
      <symbol name="30" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="outline_color" value="#141414" type="QString" />
            <Option name="outline_width" value="0.25" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
            <Option name="color" value="#b08cffa0" type="QString" />
          </Option>
        </layer>
      </symbol>
      <symbol name="40" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="outline_color" value="#141414" type="QString" />
            <Option name="outline_width" value="0.25" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
            <Option name="color" value="#b0ffff00" type="QString" />
          </Option>
        </layer>
      </symbol>
      <symbol name="50" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="outline_color" value="#141414" type="QString" />
            <Option name="outline_width" value="0.25" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
            <Option name="color" value="#b0ffff00" type="QString" />
          </Option>
        </layer>
      </symbol>
      <symbol name="60" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="outline_color" value="#141414" type="QString" />
            <Option name="outline_width" value="0.25" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
            <Option name="color" value="#b0ffff00" type="QString" />
          </Option>
        </layer>
      </symbol>
      <symbol name="70" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="outline_color" value="#141414" type="QString" />
            <Option name="outline_width" value="0.25" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
            <Option name="color" value="#b0ff7d07" type="QString" />
          </Option>
        </layer>
      </symbol>
      <symbol name="80" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="outline_color" value="#141414" type="QString" />
            <Option name="outline_width" value="0.25" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
            <Option name="color" value="#b0ff7d07" type="QString" />
          </Option>
        </layer>
      </symbol>
      <symbol name="90" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="outline_color" value="#141414" type="QString" />
            <Option name="outline_width" value="0.25" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
            <Option name="color" value="#b0ff0000" type="QString" />
          </Option>
        </layer>
      </symbol>
      <symbol name="91" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="outline_color" value="#141414" type="QString" />
            <Option name="outline_width" value="0.25" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
            <Option name="color" value="#b0ff0000" type="QString" />
          </Option>
        </layer>
      </symbol>
      <symbol name="92" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="outline_color" value="#141414" type="QString" />
            <Option name="outline_width" value="0.25" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
            <Option name="color" value="#b0ff0000" type="QString" />
          </Option>
        </layer>
      </symbol>
      <symbol name="L" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="outline_color" value="#141414" type="QString" />
            <Option name="outline_width" value="0.25" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
            <Option name="color" value="#c9bfa5" type="QString" />
          </Option>
        </layer>
      </symbol>
    </symbols>
  </renderer-v2>
</qgis>