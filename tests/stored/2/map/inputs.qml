<qgis version="3.40.0" styleCategories="Symbology">
  <pipe>
    <rasterrenderer type="singlebandpseudocolor" band="1" opacity="1" classificationMin="127" classificationMax="127">
      <rastershader>
        <colorrampshader colorRampType="EXACT" minimumValue="127" maximumValue="127" clip="0">
          <item value="127" color="#0072b2" label="HH, HV, incidence, AMSR2" alpha="255" />
          <rampLegendSettings useContinuousLegend="0" />
        </colorrampshader>
      </rastershader>
    </rasterrenderer>
  </pipe>
</qgis>