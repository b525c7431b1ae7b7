<qgis version="3.40.0" styleCategories="Symbology">
  <pipe>
    <rasterrenderer type="singlebandpseudocolor" band="1" opacity="1" classificationMin="100" classificationMax="260">
      <rastershader>
        <colorrampshader colorRampType="INTERPOLATED" minimumValue="100" maximumValue="260" clip="0">
          <item value="100" color="#08306b" label="100 K" alpha="255" />
          <item value="260" color="#f7fbff" label="260 K" alpha="255" />
          <rampLegendSettings useContinuousLegend="0" />
        </colorrampshader>
      </rastershader>
    </rasterrenderer>
  </pipe>
</qgis>