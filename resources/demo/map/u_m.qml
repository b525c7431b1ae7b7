<qgis version="3.40.0" styleCategories="Symbology">
  <pipe>
    <rasterrenderer type="singlebandpseudocolor" band="1" opacity="1" classificationMin="0" classificationMax="25">
      <rastershader>
        <colorrampshader colorRampType="INTERPOLATED" minimumValue="0" maximumValue="25" clip="0">
          <item value="0" color="#fcfdf2" label="0%" alpha="255" />
          <item value="5" color="#fdc47f" label="5%" alpha="255" />
          <item value="10" color="#ec6a5a" label="10%" alpha="255" />
          <item value="15" color="#a3307e" label="15%" alpha="255" />
          <item value="20" color="#541579" label="20%" alpha="255" />
          <item value="25" color="#120d31" label="25%" alpha="255" />
          <rampLegendSettings useContinuousLegend="0" />
        </colorrampshader>
      </rastershader>
    </rasterrenderer>
  </pipe>
</qgis>