<qgis version="3.40.0" styleCategories="Symbology">
  <pipe>
    <rasterrenderer type="singlebandpseudocolor" band="1" opacity="1" classificationMin="2.5" classificationMax="100.01">
      <rastershader>
        <colorrampshader colorRampType="DISCRETE" minimumValue="2.5" maximumValue="100.01" clip="0">
          <item value="2.5" color="#0064ff" label="Ice free (under 2.5%)" alpha="255" />
          <item value="10" color="#96c8ff" label="Open water (2.5–10%)" alpha="255" />
          <item value="35" color="#8cffa0" label="1–3 tenths" alpha="255" />
          <item value="65" color="#ffff00" label="4–6 tenths" alpha="255" />
          <item value="85" color="#ff7d07" label="7–8 tenths" alpha="255" />
          <item value="100.01" color="#ff0000" label="9–10 tenths" alpha="255" />
          <rampLegendSettings useContinuousLegend="0" />
        </colorrampshader>
      </rastershader>
    </rasterrenderer>
  </pipe>
</qgis>