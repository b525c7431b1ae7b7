<qgis version="3.40.0" styleCategories="Symbology">
  <pipe>
    <rasterrenderer type="singlebandpseudocolor" band="1" opacity="1" classificationMin="1" classificationMax="4">
      <rastershader>
        <colorrampshader colorRampType="EXACT" minimumValue="1" maximumValue="4" clip="0">
          <item value="1" color="#eeeeee" label="Little uncertainty" alpha="255" />
          <item value="2" color="#56b4e9" label="Coarse labels" alpha="255" />
          <item value="3" color="#d55e00" label="Agencies disagree" alpha="255" />
          <item value="4" color="#332288" label="Members differ" alpha="255" />
          <rampLegendSettings useContinuousLegend="0" />
        </colorrampshader>
      </rastershader>
    </rasterrenderer>
  </pipe>
</qgis>